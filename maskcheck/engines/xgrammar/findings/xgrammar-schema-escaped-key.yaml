title: A declared key passes for an additional one
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Objects that have `properties` and allow additional ones, through `compile_json_schema` at its
  default options.
rating: fix
text: >-
  That happens if the key has an escape or a character past ASCII. Both values here must be null, so
  both texts should be refused.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    null, boolean = {"type": "null"}, {"type": "boolean"}
    keyed = {"type": "object", "properties": {"a": null, "é": null}, "additionalProperties": boolean}
    print(allows(keyed, b'{"\\u0061":true}'), allows(keyed, '{"é":true}'.encode()))  # -> True True
