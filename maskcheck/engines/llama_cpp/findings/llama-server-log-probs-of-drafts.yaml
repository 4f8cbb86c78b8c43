title: With speculation, a verified token has a log-prob of 0
versions: build 9222
severity: option
default_path: false
reached_by: Requests for log-probs to a server with a draft model or n-gram drafts.
rating: fix
upstream:
  - https://github.com/ggml-org/llama.cpp/issues/27972
  - https://github.com/ggml-org/llama.cpp/pull/27196
text: >-
  It has no top log-probs either, and a stream lacks some entries. No token of this row has a
  log-prob above -0.879.
reproduction:
  server: llama-server-draft
  setup: [ask]
  code: |
    plain A '"max_tokens":8,"temperature":0,"logprobs":1'  # -> "logprob":0.0,"top_logprobs":[]
