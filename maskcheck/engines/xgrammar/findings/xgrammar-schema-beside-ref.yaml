title: Keywords beside `$ref` are ignored
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Any schema with a constraint beside a `$ref`, through `compile_json_schema` at its default
  options.
rating: marginal
why: Draft 7 says to ignore them, and most schemas put only a description there.
text: Since draft 2019-09 they apply, so 2 should be refused here.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"$ref": "#/$defs/x", "enum": [1], "$defs": {"x": {"type": "integer"}}}
    print(allows(schema, b"2"))  # -> True
