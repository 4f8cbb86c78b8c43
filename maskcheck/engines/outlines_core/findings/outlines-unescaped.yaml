title: Keys and patterns go into the regular expression unescaped
versions: 0.2.14
severity: default
default_path: true
reached_by: >-
  A pattern with alternatives, or a key that needs an escape, through `build_regex_from_schema`.
rating: fix
upstream:
  - https://github.com/dottxt-ai/outlines-core/issues/267
  - https://github.com/dottxt-ai/outlines-core/pull/268
text: >-
  They lack JSON's escapes, and a pattern has no brackets around its alternatives. Neither text here
  is JSON. The upstream threads are about the alternatives.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    print(allows({"type": "object", "properties": {'a"b': null}}, b'{"a"b":null}'))  # -> True
    print(allows({"type": "string", "pattern": "^a|b$"}, b'"a'))  # -> True
