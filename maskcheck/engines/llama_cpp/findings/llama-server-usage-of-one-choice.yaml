title: With `n` above 1, usage counts one choice
versions: build 9222
severity: default
default_path: true
reached_by: Any request for several choices, at the server's default settings.
rating: fix
text: Two choices of five tokens should count as 10.
reproduction:
  server: llama-server
  setup: [ask]
  code: |
    plain A '"max_tokens":5,"n":2'  # -> "completion_tokens":5,
