title: A repeated key counts twice towards `minProperties`
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Objects with additional properties and a `minProperties` of 2 or more, through
  `compile_json_schema` at its default options.
rating: marginal
why: No context-free grammar can keep free-form keys apart.
text: Once it is parsed, the object has one property, so it should be refused.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "object", "additionalProperties": {"type": "null"}, "minProperties": 2}
    print(allows(schema, b'{"x":null,"x":null}'))  # -> True
