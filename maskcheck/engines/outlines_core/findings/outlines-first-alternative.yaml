title: A choice hides the longer ones that start with it
versions: 0.2.14
severity: default
default_path: true
reached_by: A regex, or a list of choices, which vLLM's outlines back end joins with `|`.
rating: duplicate
duplicate_of: outlines-token-past-a-match
text: >-
  The automaton is built for a search, which prefers the first alternative that matches. So of the
  choices `yes` and `yes please`, the second can never be generated. After `a`, token 1 should be
  allowed beside the stop token, 3.
reproduction:
  needs: outlines-core==0.2.14
  code: |
    from outlines_core import Guide, Index, Vocabulary

    guide = Guide(Index(r"a|ab", Vocabulary(3, {b"a": [0], b"b": [1]})))
    print(guide.advance(0))  # -> [3]
