title: A stop string is missed if its last token ends inside a character
versions: build 9222
severity: corner
default_path: true
reached_by: >-
  Any request with a stop string, at the server's default settings. It takes a token that ends in
  the first bytes of a character.
rating: fix
text: The answer here should end after `ca`.
reproduction:
  server: llama-server
  setup: [ask]
  code: |
    plain W '"stop":["fé "]'  # -> café 日本.end"
