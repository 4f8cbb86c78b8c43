title: Plain completions with `logprobs` 0 give none
versions: build 9222
severity: corner
default_path: true
reached_by: Requests to `/v1/completions` with that value, at the server's default settings.
rating: marginal
why: Few clients send it, and `logprobs` 1 gives the same figure.
text: In OpenAI's API, 0 asks for the log-prob of the chosen token alone.
reproduction:
  server: llama-server
  setup: [ask]
  code: |
    plain A '"max_tokens":1,"logprobs":0'  # -> "logprobs":null
