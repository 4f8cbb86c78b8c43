title: Continuous batching draws at random at temperature 0
versions: 5.27.1
severity: option
default_path: false
reached_by: >-
  `--continuous-batching`, which is off by default, on a model whose generation config sets
  `do_sample`.
rating: fix
text: The answer should be `b` 200 times, so the count should be 1.
reproduction:
  server: transformers-serve-batching
  setup: [ask]
  code: |
    chat A '"max_tokens":200,"temperature":0' | grep -cE '"content":"b+"'  # -> 0
