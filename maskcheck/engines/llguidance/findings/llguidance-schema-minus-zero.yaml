title: An exclusive maximum of 0 allows -0
versions: 1.7.6, 1.8.0 and 1.9.1
severity: corner
default_path: true
reached_by: >-
  Numbers with an exclusive maximum of 0, through `grammar_from_json_schema` at its default options.
rating: marginal
why: It lets one rare spelling of one value through.
text: The number -0 equals 0, so it should be refused.
reproduction:
  needs: llguidance==1.9.1
  setup: [allows]
  code: |
    print(allows({"type": "number", "minimum": -0.25, "exclusiveMaximum": 0}, b"-0"))  # -> True
