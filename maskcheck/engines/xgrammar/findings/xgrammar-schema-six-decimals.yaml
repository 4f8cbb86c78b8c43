title: A number with a bound cannot have more than six decimals
versions: 0.2.9
severity: corner
default_path: true
reached_by: Any schema that bounds a `number`, where a value needs a seventh decimal.
rating: marginal
why: Six decimals are enough for most values that a model writes.
text: Both numbers are valid.
reproduction:
  needs: xgrammar==0.2.9
  setup: [allows]
  code: |
    schema = {"type": "number", "minimum": 0, "maximum": 1}
    print(allows(schema, b"0.000001"), allows(schema, b"0.0000001"))  # -> True False
