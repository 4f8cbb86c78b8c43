title: A character class allows surrogates
versions: 0.2.9
severity: corner
default_path: true
reached_by: Any EBNF grammar, through `compile_grammar` at its default options.
rating: marginal
why: A model must choose those bytes one by one, and it was not trained on such text.
text: >-
  A class that spans U+D800 to U+DFFF allows their encodings, which are not UTF-8. `show` prints
  whether a token is in the mask, and then whether it is accepted. Both should be false.
reproduction:
  needs: xgrammar==0.2.9
  setup: [show]
  code: |
    show("root ::= [^a]", [b"\xed\xa0\x80"], [], 0)  # -> True True
