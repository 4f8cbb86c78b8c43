title: Of two supported keywords, it reads only one
versions: 0.2.14
severity: default
default_path: true
reached_by: Any schema with such a pair, through `build_regex_from_schema`.
rating: fix
text: >-
  A length hides `pattern`, `properties` hides `additionalProperties` and `anyOf`, and `prefixItems`
  hides `items`, `minItems` and `maxItems`. `anyOf` and `allOf` hide `type`. Each answer here should
  be the opposite.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    print(allows({"type": "string", "pattern": "^[a-z]+$", "maxLength": 2}, b'"!"'))  # -> True
    print(allows({"properties": {"a": null}, "additionalProperties": null}, b'{"x":null}'))  # -> False
    print(allows({"prefixItems": [null], "minItems": 2}, b"[null]"))  # -> True
    print(allows({"properties": {"a": null}, "anyOf": [{"required": ["a"]}]}, b"{}"))  # -> True
    print(allows({"type": "boolean", "anyOf": [null]}, b"null"))  # -> True
