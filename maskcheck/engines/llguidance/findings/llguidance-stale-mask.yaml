title: The mask is stale after a rollback
versions: 1.9.1
severity: option
default_path: false
reached_by: Callers of `rollback`, such as vLLM under speculative decoding.
rating: fix
text: >-
  Fill, roll back, accept other tokens and fill again: the second mask repeats the first. It must
  allow `y`, not `x`. A fill straight after the rollback avoids it. A fill on a finished matcher in
  between does not.
reproduction:
  needs: llguidance==1.9.1
  code: |
    from llguidance import LLMatcher, LLTokenizer

    matcher = LLMatcher(LLTokenizer("byte"), 'start: "a" /[ac]+/ "x" | "b" /[ac]+/ "y"')


    def allowed():
        return [chr(token) for token, on in enumerate(matcher.compute_logit_bias()) if on]


    matcher.consume_tokens(list(b"aa"))
    print(allowed())  # -> ['a', 'c', 'x']
    matcher.rollback(2)
    matcher.consume_tokens(list(b"ba"))
    print(allowed())  # -> ['a', 'c', 'x']
