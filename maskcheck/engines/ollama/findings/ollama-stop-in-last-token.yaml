title: The new engine returns a stop string that is in the last token
versions: 0.24.0
severity: corner
default_path: true
reached_by: Any request with a stop string, on a model that takes the new engine.
rating: marginal
why: It takes a stop string that ends on the very token at which the answer is cut off anyway.
text: >-
  It checks `max_tokens` before it looks for a stop string. The answer here should be `Hello `.
reproduction:
  server: ollama-new-engine
  setup: [ask]
  code: |
    plain X '"model":"probe","max_tokens":2,"stop":["wor"]'  # -> "text":"Hello wor"
