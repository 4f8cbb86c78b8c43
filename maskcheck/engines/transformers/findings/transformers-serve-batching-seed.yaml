title: Under continuous batching, a seed does not repeat beside another request
versions: 5.27.1
severity: option
default_path: false
reached_by: >-
  `--continuous-batching`, which is off by default.
rating: marginal
why: OpenAI's API promises only a best effort for `seed`.
text: >-
  It has one generator for all requests. These two answers should be equal, so the count should be
  1.
reproduction:
  server: transformers-serve-batching
  setup: [ask]
  code: |
    (chat A '"max_tokens":200,"seed":1' & chat A '"max_tokens":200,"seed":1'; wait) | grep -oE '[a-h]{200}' | sort -u | wc -l  # -> 2
