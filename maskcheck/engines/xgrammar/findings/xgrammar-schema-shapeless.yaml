title: A bare array or object can only be empty once it has a further keyword
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any schema that bounds an array without `items`, or an object without `properties`, through
  `compile_json_schema` at its default options.
rating: fix
text: >-
  `{"type": "array"}` allows any items. With `maxItems` beside it, or behind a `$ref`, only `[]` is
  left. Both texts are valid.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "array", "maxItems": 2}
    print(allows(schema, b"[1]"))  # -> False
    schema = {"$ref": "#/$defs/x", "$defs": {"x": {"type": "object"}}}
    print(allows(schema, b'{"a":1}'))  # -> False
