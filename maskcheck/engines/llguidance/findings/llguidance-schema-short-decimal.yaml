title: A number cannot end where its digits are the first digits of a bound
versions: 1.7.6, 1.8.0 and 1.9.1
severity: default
default_path: true
reached_by: >-
  Every schema that gives a number a bound with two or more decimals, through
  `grammar_from_json_schema` at its default options.
rating: fix
text: >-
  Under a maximum of 0.75, the text `0.7` is refused, though `0.6` and `0.70` are allowed. All three
  are valid.
reproduction:
  needs: llguidance==1.9.1
  code: |
    from llguidance import LLMatcher, LLTokenizer

    schema = {"type": "number", "minimum": 0, "maximum": 0.75}
    for text in (b"0.6", b"0.7", b"0.70"):
        matcher = LLMatcher(LLTokenizer("byte"), LLMatcher.grammar_from_json_schema(schema))
        print(matcher.try_consume_tokens(list(text)) == len(text) and matcher.is_accepting())
    # -> True
    # -> False
    # -> True
