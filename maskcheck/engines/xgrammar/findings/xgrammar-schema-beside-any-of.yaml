title: Keywords beside `anyOf` are ignored
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any schema that states a type or properties once, beside a union of further constraints, through
  `compile_json_schema` at its default options.
rating: fix
text: >-
  Only the branches are compiled, and a branch without a `type` allows any value. An object is no
  integer, so it should be refused.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "integer", "anyOf": [{"minimum": 5}, {"maximum": -5}]}
    print(allows(schema, b"{}"))  # -> True
