title: "`logit_bias` and `n` are accepted, and have no effect"
versions: 0.24.0
severity: default
default_path: true
reached_by: Any request with those fields.
rating: deliberate
why: Its page on OpenAI compatibility lists this as unsupported.
upstream:
  - https://github.com/ollama/ollama/issues/3795
text: Token 101 is `e`, so there should be two choices, each `ee`.
reproduction:
  server: ollama
  setup: [ask]
  code: |
    plain A '"model":"probe","max_tokens":2,"temperature":0,"logit_bias":{"101":100},"n":2'  # -> "choices":[{"text":"bb","index":0,"finish_reason":"length"}]
