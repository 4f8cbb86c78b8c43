title: A structural tag cannot end with the model's own closing token
versions: 1.7.6, 1.9.1
severity: default
default_path: true
reached_by: >-
  Every `StructTag` whose `end` holds an added token in angle brackets, such as `</tool_call>`. SGLang's
  `qwen25` tool parser builds one, and its `llguidance` back end passes that to `StructTag`.
rating: fix
text: >-
  `to_grammar` writes a trigger in angle brackets as a special token, but writes `end` as text, which a
  special token never matches. So the model must spell the end with other tokens than those it was trained on.
  Both texts below are the same valid call.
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
    for pieces in (["<tool_call>1</tool_call>"], ["<tool_call>1</tool", "_call>"]):
        tokens = [token for piece in pieces for token in words.encode(piece).ids]
        matcher = LLMatcher(tokenizer, grammar)
        print(matcher.try_consume_tokens(tokens) == len(tokens) and matcher.is_accepting())
    # -> False
    # -> True
