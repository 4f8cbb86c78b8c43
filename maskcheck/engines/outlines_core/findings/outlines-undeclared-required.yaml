title: "`required` is ignored for a property that is not declared"
versions: 0.2.14
severity: default
default_path: true
reached_by: Any schema that requires a name which its `properties` does not list.
rating: fix
text: The object lacks `a`, so it should be refused.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    schema = {"type": "object", "additionalProperties": null, "required": ["a"]}
    print(allows(schema, b"{}"))  # -> True
