title: A recursive root masks valid tokens
versions: 0.2.9
severity: default
default_path: true
reached_by: Any grammar whose root rule uses itself, at the default options.
rating: fix
text: >-
  A token that runs past the end of `root` is masked, even where `root` is used inside itself. With
  SmolLM2's tokenizer and `root ::= "[" (root ("," root)*)? "]"`, that masks `]]` after `[[`. To
  avoid it, recurse on another rule, as the second line does. `show` prints whether a token is in
  the mask, and then whether it is accepted. Both should be true.
reproduction:
  needs: xgrammar==0.2.9
  setup: [show]
  code: |
    show('root ::= "(" root ")" | "ab"', [b"(a", b"b)"], [0], 1)  # -> False True
    show('root ::= x\nx ::= "(" x ")" | "ab"', [b"(a", b"b)"], [0], 1)  # -> True True
