title: The optional end of a regex cannot start with a token of one byte
versions: 0.2.14
severity: default
default_path: true
reached_by: A regex that matches a text and also a longer one, such as `\d+(\.\d+)?`.
rating: duplicate
duplicate_of: outlines-token-past-a-match
text: >-
  A token is masked if the text matches without its last byte, and does not match with it. After
  `1`, the point, token 1, should be allowed beside the stop token, 3.
reproduction:
  needs: outlines-core==0.2.14
  code: |
    from outlines_core import Guide, Index, Vocabulary

    guide = Guide(Index(r"1(\.5)?", Vocabulary(3, {b"1": [0], b".": [1], b"5": [2]})))
    print(guide.advance(0))  # -> [3]
