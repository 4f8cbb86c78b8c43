title: A trigger in angle brackets is not seen when other tokens spell it
versions: 1.7.6, 1.9.1
severity: corner
default_path: true
reached_by: >-
  A model that writes a trigger such as `<tool_call>` in pieces, under `StructTag.to_grammar` at its
  defaults, which is how vLLM and SGLang call it.
rating: deliberate
why: The option `assume_special` is documented to take such a trigger for a special token.
text: >-
  The spelled trigger passes as free text, so anything may follow it. A parser that reads the decoded text
  then meets a malformed call. Both texts below are the same invalid call.
reproduction:
  needs: llguidance==1.9.1
  code: |
    from llguidance import LLMatcher, LLTokenizer, StructTag
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    words = Tokenizer(models.BPE({char: token for token, char in enumerate(alphabet)}, []))
    words.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    words.decoder = decoders.ByteLevel()
    words.add_special_tokens(["<eos>"])
    words.add_tokens(["<tool_call>", "</tool_call>"])
    tag = StructTag(
        trigger="<tool_call>", begin="<tool_call>", grammar={"type": "integer"}, end="</tool_call>"
    )
    tokenizer, grammar = LLTokenizer(words.to_str(), eos_token=256), StructTag.to_grammar([tag])
    for pieces in (["<tool_call>oops"], ["<tool", "_call>oops"]):
        tokens = [token for piece in pieces for token in words.encode(piece).ids]
        matcher = LLMatcher(tokenizer, grammar)
        print(matcher.try_consume_tokens(tokens) == len(tokens) and matcher.is_accepting())
    # -> False
    # -> True
