title: An answer ends after 31 equal tokens, with no finish reason
versions: 0.24.0
severity: default
default_path: true
reached_by: Every request. It takes a run of one token, such as the dots in a table of contents.
rating: fix
upstream:
  - https://github.com/ollama/ollama/pull/18374
text: >-
  Under a schema, that cuts the JSON off. The upstream change, which was merged after this release,
  raises the limit to 100 and returns an error.
reproduction:
  server: ollama
  setup: [ask]
  code: |
    plain A '"model":"probe","max_tokens":40,"temperature":0'  # -> "finish_reason":null
