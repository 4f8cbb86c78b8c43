title: A valid token is masked when another occurs inside it
known: [xgrammar-false-dead-end, xgrammar-tag-token-inside-token]
versions: 0.2.9
severity: corner
default_path: true
reached_by: Every grammar, but only with a small or sparse vocabulary.
rating: fix
text: >-
  A token is skipped when its predecessor in sorted order is rejected and occurs anywhere inside it:
  `cpp/tokenizer_info.cc` tests for a substring where a prefix is meant. `show` prints whether a
  token is in the mask, and then whether it is accepted. Both should be true.
reproduction:
  needs: xgrammar==0.2.9
  setup: [show]
  code: |
    show('root ::= "bbba"', [b"ba", b"bbba"], [], 1)  # -> False True
    show('root ::= "bbba"', [b"bbba"], [], 0)  # -> True True
