title: Under a large `maxLength`, the lexer runs out of states
known: []
versions: 1.9.1
severity: corner
default_path: true
reached_by: >-
  Strings of tens of thousands of characters under a `maxLength`, through `grammar_from_json_schema`
  at its default options.
rating: deliberate
why: >-
  Its limits on the parser and the lexer are meant to bound the work. They only show late: after the
  schema has compiled, so that a request fails midway.
text: It stops long before the string is full. A check meets this only with your own schema.
reproduction:
  needs: llguidance==1.9.1
  setup: [start]
  code: |
    matcher, length = start({"type": "string", "maxLength": 65535}), 0
    matcher.consume_token(ord('"'))
    while matcher.compute_logit_bias()[ord("a")] and matcher.consume_token(ord("a")):
        length += 1
    print(length)  # -> 27775
