title: "`allOf` joins its branches, and `oneOf` is taken for `anyOf`"
versions: 0.2.14
severity: default
default_path: true
reached_by: >-
  Any schema with `allOf`, or with a `oneOf` whose branches overlap, through
  `build_regex_from_schema`.
rating: fix
upstream:
  - https://github.com/dottxt-ai/outlines-core/issues/259
text: >-
  Only 2 is valid under the first schema, and it is invalid under the second. The upstream thread is
  about `allOf`.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    both = [{"enum": [1, 2]}, {"enum": [2, 3]}]
    print(allows({"allOf": both}, b"2"), allows({"allOf": both}, b"12"))  # -> False True
    print(allows({"oneOf": both}, b"2"))  # -> True
