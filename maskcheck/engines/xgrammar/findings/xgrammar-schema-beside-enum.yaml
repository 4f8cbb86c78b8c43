title: Keywords beside `enum` are ignored
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Any schema whose `enum` lists a value that another keyword of the same part rules out, through
  `compile_json_schema` at its default options.
rating: marginal
why: >-
  A schema that lists a value and then rules it out is usually a mistake.
text: >-
  Each listed value is allowed, whatever the part's other keywords say. `null` is no string, so it
  should be refused.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "string", "enum": ["a", None]}
    print(allows(schema, b"null"))  # -> True
