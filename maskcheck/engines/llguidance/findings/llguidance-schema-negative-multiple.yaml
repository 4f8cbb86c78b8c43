title: Under `multipleOf`, no negative number can be generated
versions: 1.7.6
severity: default
default_path: true
reached_by: >-
  Every schema with `multipleOf` on a number that may be negative. vLLM 0.35 pins llguidance below
  1.8.
rating: fix
text: >-
  -5 is a multiple of 5, and is refused. Release 1.8.0 allows it.
reproduction:
  needs: llguidance==1.7.6
  code: |
    from llguidance import LLMatcher, LLTokenizer

    schema = {"type": "integer", "multipleOf": 5}
    matcher = LLMatcher(LLTokenizer("byte"), LLMatcher.grammar_from_json_schema(schema))
    text = b"-5"
    print(matcher.try_consume_tokens(list(text)) == len(text) and matcher.is_accepting())  # -> False
