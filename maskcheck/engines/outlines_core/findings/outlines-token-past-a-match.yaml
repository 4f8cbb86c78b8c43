title: A valid token is masked where a shorter text is complete
versions: 0.2.14
severity: default
default_path: true
reached_by: >-
  Any `Index` whose expression matches a text and also a longer one, such as that of a bare number.
rating: fix
text: >-
  So a number at the top level cannot go on from `0` with `.`, or start with the token `0.`, and 1
  hides 10. All three texts are valid.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    number = {"type": "number"}
    print(allows(number, b"0.5"), allows(number, [256, *b"5"]))  # -> False False
    print(allows({"enum": [1, 10]}, b"10"))  # -> False
