title: A declared key passes for an additional one if it has an escape
versions: 1.7.6, 1.8.0 and 1.9.1
severity: corner
default_path: true
reached_by: >-
  Objects that allow additional properties, through `grammar_from_json_schema` at its default
  options. That includes every Pydantic model that does not set `extra="forbid"`.
rating: marginal
why: A model would rarely write a plain letter as an escape.
text: The value must be null, so both texts should be refused.
reproduction:
  needs: llguidance==1.9.1
  setup: [allows]
  code: |
    keyed = {"type": "object", "properties": {"a": {"type": "null"}}}
    print(allows(keyed, b'{"a":true}'), allows(keyed, b'{"\\u0061":true}'))  # -> False True
