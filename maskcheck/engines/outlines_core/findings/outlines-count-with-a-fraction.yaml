title: A length of `2.0` is ignored
versions: 0.2.14
severity: corner
default_path: true
reached_by: >-
  Any schema that has passed through a format with only floating-point numbers.
rating: fix
text: >-
  The specification counts 2.0 as an integer. A string of three characters should be refused.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    print(allows({"type": "string", "maxLength": 2.0}, b'"aaa"'))  # -> True
