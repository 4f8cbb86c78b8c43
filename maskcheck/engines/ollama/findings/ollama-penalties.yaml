title: The new engine ignores the penalties
versions: 0.24.0
severity: default
default_path: true
reached_by: Any request with a penalty, on a model that takes the new engine.
rating: fix
upstream:
  - https://github.com/ollama/ollama/issues/15783
text: >-
  `b` comes twice here, where `d` should follow it.
reproduction:
  server: ollama-new-engine
  setup: [ask]
  code: |
    plain A '"model":"probe","max_tokens":2,"temperature":0,"presence_penalty":2,"frequency_penalty":2'  # -> "text":"bb"
