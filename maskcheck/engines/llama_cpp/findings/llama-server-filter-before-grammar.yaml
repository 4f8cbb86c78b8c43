title: It filters before it applies the grammar
versions: build 9222
severity: default
default_path: true
reached_by: Every sampled request with a grammar or a schema, at the server's default settings.
rating: deliberate
why: >-
  It saves checking the whole vocabulary against the grammar in most steps. The first upstream
  thread brought it in, and the second, which would have undone it, was closed.
upstream:
  - https://github.com/ggml-org/llama.cpp/pull/4306
  - https://github.com/ggml-org/llama.cpp/pull/12643
text: >-
  It draws without the grammar, and draws again with it only if the token is banned. That mixes two
  distributions. With `d` banned and `top_k` 2, `b` should have a probability of 0.73 and `f` 0.27.
  Of 1,000 letters here, 903 are `b`.
reproduction:
  server: llama-server
  setup: [ask, schema]
  code: |
    chat G "\"seed\":1,\"temperature\":1,\"top_p\":1,\"top_k\":2,$(schema 1020 '{"type":"string","pattern":"^[abcefgh]{1000}$"}')" | grep -oE '[bf]{1000}' | grep -o b | wc -l  # -> 903
