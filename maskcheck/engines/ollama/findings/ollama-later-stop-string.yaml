title: It cuts at the first stop string of the list, not of the text
versions: 0.24.0
severity: corner
default_path: true
reached_by: Any request with several stop strings. It takes one token that completes two of them.
rating: fix
text: >-
  So it returns another stop string that came before it. The answer here should be `Hello world`.
reproduction:
  server: ollama
  setup: [ask]
  code: |
    plain X '"model":"probe","stop":["more","<END>"]'  # -> "text":"Hello world\u003cEND\u003e"
