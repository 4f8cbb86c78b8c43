title: An integer bound past 2^53 is rounded
versions: 1.7.6, 1.8.0 and 1.9.1
severity: corner
default_path: true
reached_by: >-
  Any schema with an integer bound that a double cannot hold.
rating: marginal
why: >-
  RFC 8259 warns that integers of this size are not read alike everywhere.
text: >-
  The bound is rounded to the nearest double. The number here is one more than the maximum, so it
  should be refused.
reproduction:
  needs: llguidance==1.9.1
  code: |
    from llguidance import LLMatcher, LLTokenizer

    schema = {"type": "integer", "minimum": 0, "maximum": 9007199254740995}
    matcher = LLMatcher(LLTokenizer("byte"), LLMatcher.grammar_from_json_schema(schema))
    text = b"9007199254740996"
    print(matcher.try_consume_tokens(list(text)) == len(text) and matcher.is_accepting())  # -> True
