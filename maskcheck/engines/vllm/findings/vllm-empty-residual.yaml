title: A draft that is rejected for rounding gives token 0
versions: 0.35.0, 0.36.0
severity: corner
default_path: false
reached_by: >-
  Speculative decoding with sampled drafts. The default `draft_sample_method` is `greedy`.
rating: marginal
why: >-
  It takes a draft row that equals the target's, and a random number that comes once in about 16
  million draws.
text: >-
  The draft's row equals the target's, so the draft must be accepted. This seed and position give
  the uniform number 1 - 2^-24, whose logarithm is lost when it is added to log q, and the strict
  comparison rejects. The residual is then all `-inf`, and its argmax is token 0, which is masked.
  Block verification does the same when the rows differ in their last bit.
reproduction:
  needs: vllm==0.35.0
  setup: [verify]
  code: |
    row = [NO] + [0.0] * 8
    print(verify([row, row], [row], [1], seed=12173, position=881))  # -> [0]
