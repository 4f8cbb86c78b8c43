title: A bare array or object can only be empty once it has a further keyword
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any schema that bounds an array without `items`, or an object without `properties`, through
  `compile_json_schema` at its default options.
rating: fix
text: >-
  `{"type": "array"}` allows any items. With `maxItems` beside it, only `[]` is left. `[1]` is
  valid.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "array", "maxItems": 2}
    print(allows(schema, b'[1]'))  # -> False
