title: "`n`, `logprobs` and `presence_penalty` have no effect"
versions: 5.27.1
severity: default
default_path: true
reached_by: Any request with those fields.
rating: deliberate
why: The server lists the first three as unused, and logs a warning that it ignores them.
text: >-
  Nor has `logit_bias` in plain completions. Token 101 is `e`, so there should be two choices, each
  `ee`.
reproduction:
  server: transformers-serve
  setup: [ask]
  code: |
    plain A '"max_tokens":2,"temperature":0,"presence_penalty":2,"logit_bias":{"101":99.5},"n":2,"logprobs":1'  # -> "text":"bb"
