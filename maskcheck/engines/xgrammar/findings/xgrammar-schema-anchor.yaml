title: A `$ref` to an `$anchor` or an `$id` allows any value
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any schema with a `$ref` that is not a pointer from its root, through `compile_json_schema` at its
  default options.
rating: fix
text: >-
  The schema compiles, and what the reference names is dropped. Only `null` should be allowed here.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"$ref": "#x", "$defs": {"y": {"$anchor": "x", "type": "null"}}}
    print(allows(schema, b"1"))  # -> True
