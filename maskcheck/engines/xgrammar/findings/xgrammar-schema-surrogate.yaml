title: A JSON string may hold a surrogate
versions: 0.2.9
severity: corner
default_path: true
reached_by: Any string, through `compile_json_schema` at its default options.
rating: duplicate
duplicate_of: xgrammar-surrogate
text: Any free string may hold the bytes of a surrogate, which are not UTF-8.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    print(allows({"type": "string"}, b'"\xed\xa0\x80"'))  # -> True
