title: A string with a length or a pattern allows no escape, and lets invalid JSON through
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any string with `minLength`, `maxLength` or `pattern`, through `compile_json_schema` at its
  default options.
rating: fix
upstream:
  - https://github.com/mlc-ai/xgrammar/issues/800
  - https://github.com/mlc-ai/xgrammar/pull/880
text: >-
  A length or a pattern is applied to the string as it is written. A raw tab or quote is then
  allowed, which is not JSON, and no escape is. So a string with a `maxLength` cannot hold a
  newline. Each answer here should be the opposite.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    short = {"type": "string", "maxLength": 2}
    print(allows(short, b'"\t"'), allows(short, b'"\\n"'))  # -> True False
    print(allows({"type": "string", "pattern": '^a"b$'}, b'"a"b"'))  # -> True
