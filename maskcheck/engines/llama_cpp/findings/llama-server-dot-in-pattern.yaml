title: A dot in a pattern matches a bare quote or backslash
versions: build 9222
severity: default
default_path: true
reached_by: Any schema whose `pattern` has a dot, at the server's default settings.
rating: fix
text: The answer is then not JSON, or is HTTP 500.
reproduction:
  server: llama-server
  setup: [ask, schema]
  code: |
    for seed in 1 2 3 4 5 6 7 8; do chat J "\"seed\":$seed,$(schema 64 '{"type":"string","pattern":"^.{1,8}$"}')"; done  # -> "code":500
