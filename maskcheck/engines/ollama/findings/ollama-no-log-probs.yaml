title: Plain completions accept `logprobs`, and give none
versions: 0.24.0
severity: default
default_path: true
reached_by: Requests to `/v1/completions`.
rating: deliberate
why: Its page on OpenAI compatibility lists this as unsupported.
text: The choice should have a key `logprobs`.
reproduction:
  server: ollama
  setup: [ask]
  code: |
    plain A '"model":"probe","max_tokens":2,"temperature":0,"logprobs":1'  # -> "choices":[{"text":"bb","index":0,"finish_reason":"length"}]
