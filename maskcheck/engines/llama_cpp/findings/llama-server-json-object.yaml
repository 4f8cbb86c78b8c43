title: "`json_object` is not enforced"
versions: build 9222
severity: default
default_path: true
reached_by: >-
  Chat requests with that `response_format` and no schema, at the server's default settings.
rating: fix
upstream:
  - https://github.com/ggml-org/llama.cpp/issues/24096
text: The answer should be a JSON object.
reproduction:
  server: llama-server
  setup: [ask]
  code: |
    chat J '"seed":1,"max_tokens":30,"response_format":{"type":"json_object"}'  # -> "content":")+
