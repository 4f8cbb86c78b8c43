title: The stop string is returned
versions: 5.27.1
severity: default
default_path: true
reached_by: Any request with a stop string.
rating: fix
text: >-
  The answer here should be `Hello world`. Continuous batching does not stop at the string at all.
reproduction:
  server: transformers-serve
  setup: [ask]
  code: |
    chat X '"stop":["<END>"]'  # -> "content":"Hello world<END>more "
