title: Plain completions ignore a `stop` that is a string
versions: build 9222
severity: default
default_path: true
reached_by: >-
  Requests to `/v1/completions` with that spelling, which OpenAI's API allows, at the server's
  default settings.
rating: fix
text: It reads only a list. The answer here should end after `Hello `.
reproduction:
  server: llama-server
  setup: [ask]
  code: |
    plain X '"stop":"wor"'  # -> "text":"Hello world<END>more
