title: "`minProperties` and `maxProperties` are miscounted"
versions: 0.2.14
severity: default
default_path: true
reached_by: Any object with one of those keywords, through `build_regex_from_schema`.
rating: fix
text: They let objects of other sizes through. This text should be refused.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    one = {"type": "object", "additionalProperties": null, "maxProperties": 1}
    print(allows(one, b'{"x":null,"y":null}'))  # -> True
