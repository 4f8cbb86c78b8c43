title: Continuous batching ignores most sampling parameters
known: [transformers-serve-batching-ignored, transformers-serve-batching-penalties]
versions: 5.27.1
severity: option
default_path: false
reached_by: >-
  `--continuous-batching`, which is off by default.
rating: deliberate
why: >-
  Continuous batching has per-request processors only for temperature, top-k and top-p. The review
  of their documentation names the need for a value in the generation config as a current
  limitation.
upstream:
  - https://github.com/huggingface/transformers/pull/45553
text: >-
  It drops `logit_bias`, the penalties, and each of `temperature` and `top_p` that the model's
  generation config does not set. With this `top_p` the answer should be `b` 200 times, so the count
  should be 1.
reproduction:
  server: transformers-serve-batching
  setup: [ask]
  code: |
    chat A '"max_tokens":200,"top_p":0.01' | grep -cE '"content":"b+"'  # -> 0
