title: A repeated key counts twice towards `minProperties`
versions: 1.9.1
severity: corner
default_path: true
reached_by: >-
  Objects with additional properties and a `minProperties` of 2 or more, through
  `grammar_from_json_schema` at its default options.
rating: deliberate
why: Its `docs/json_schema.md` says that additional keys are not held to be unique.
text: Once it is parsed, the object has one property, so it should be refused.
reproduction:
  needs: llguidance==1.9.1
  setup: [allows]
  code: |
    schema = {"type": "object", "additionalProperties": {"type": "null"}, "minProperties": 2}
    print(allows(schema, b'{"x":null,"x":null}'))  # -> True
