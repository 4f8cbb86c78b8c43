title: "`required` is ignored for a property that is not declared"
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any schema that requires a name which its `properties` does not list, through
  `compile_json_schema` at its default options.
rating: fix
text: >-
  The object lacks `a`, so it should be refused.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "object", "required": ["a"]}
    print(allows(schema, b"{}"))  # -> True
