title: A declared property escapes `patternProperties`
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Any schema in which a declared name also matches a key of `patternProperties`, through
  `compile_json_schema` at its default options.
rating: marginal
why: >-
  Few schemas constrain one property in both ways.
text: >-
  Both parts apply to `a`, so only 1 should be allowed.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"properties": {"a": {"type": "integer"}}, "patternProperties": {"a": {"const": 1}}}
    print(allows(schema, b'{"a":2}'))  # -> True
