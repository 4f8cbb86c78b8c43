title: A bound is ignored in a part that names no type
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any part with a bound, a length or a pattern and no `type`, through `compile_json_schema` at its
  default options.
rating: fix
text: Such a part is compiled to any value. Both texts should be refused.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    print(allows({"maximum": -5}, b"0"))  # -> True
    print(allows({"maxLength": 1}, b'"ab"'))  # -> True
