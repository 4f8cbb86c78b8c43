title: A schema that refers to its own root masks valid tokens
versions: 0.2.9
severity: default
default_path: true
reached_by: >-
  Any schema with `"$ref": "#"`, through `compile_json_schema` at its default options.
rating: duplicate
duplicate_of: xgrammar-recursive-root
text: The same text is allowed byte by byte, but not with the token `}}`.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    tree = {"type": "object", "properties": {"b": {"$ref": "#"}}}
    print(allows(tree, b'{"b":{"b":{}}}'), allows(tree, [*b'{"b":{"b":{}', 256]))  # -> True False
