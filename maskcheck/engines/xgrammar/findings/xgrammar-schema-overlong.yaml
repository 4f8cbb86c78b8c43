title: Under a pattern, a character may be written in an overlong form
versions: 0.2.9
severity: corner
default_path: true
reached_by: Any schema with a `.` in a `pattern`, or in a key of `patternProperties`.
rating: marginal
why: A model is very unlikely to choose such bytes.
text: These three bytes are not valid UTF-8. A string without a pattern rightly refuses them.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    text = b'"\xe0\x80\x80"'
    print(allows({"type": "string", "pattern": "^.*$"}, text))  # -> True
    print(allows({"type": "string"}, text))  # -> False
