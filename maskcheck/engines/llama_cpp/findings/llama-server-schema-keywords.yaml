title: The bounds of a number, `multipleOf` and `uniqueItems` are not enforced
versions: build 9222
severity: default
default_path: true
reached_by: Any schema with one of those keywords, at the server's default settings.
rating: deliberate
why: >-
  Its guide to grammars says that bounds hold only for integers, and that it skips unsupported
  keywords silently.
text: The number here should lie between 0 and 1.
reproduction:
  server: llama-server
  setup: [ask, schema]
  code: |
    chat J "\"seed\":1,$(schema 64 '{"type":"number","minimum":0,"maximum":1}')"  # -> "content":"{\"x\":43}"
