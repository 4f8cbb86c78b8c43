title: Keywords beside `enum` are ignored
versions: 0.2.14
severity: corner
default_path: true
reached_by: >-
  Any schema whose `enum` lists a value that another keyword of the same part rules out.
rating: marginal
why: >-
  A schema that lists a value and then rules it out is usually a mistake.
text: >-
  `null` is no string, so it should be refused.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    print(allows({"type": "string", "enum": ["a", None]}, b"null"))  # -> True
