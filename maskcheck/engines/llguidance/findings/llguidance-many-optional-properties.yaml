title: With more than 500 optional properties, the matcher rejects what its mask allows
known: []
versions: 1.9.1
severity: corner
default_path: true
reached_by: Very large objects, through `grammar_from_json_schema` at its default options.
rating: deliberate
why: >-
  Its limits on the parser and the lexer are meant to bound the work. They only show late: after the
  schema has compiled, so that a request fails midway.
text: >-
  The mask allows `{`, and the matcher rejects it. A check meets this only with your own schema.
reproduction:
  needs: llguidance==1.9.1
  setup: [start]
  code: |
    optional = {f"p{n}": {"type": "integer"} for n in range(501)}
    matcher = start({"type": "object", "properties": optional, "additionalProperties": False})
    print(matcher.compute_logit_bias()[ord("{")] > 0, matcher.consume_token(ord("{")))  # -> True False
