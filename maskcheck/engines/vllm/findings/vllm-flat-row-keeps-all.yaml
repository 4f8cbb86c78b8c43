title: A flat row is not filtered
versions: 0.24.0, 0.29.0, 0.35.0
severity: corner
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: marginal
why: Keeping a tie whole is a legitimate convention. Only the inconsistency is wrong.
text: The kernel splits ties, as in the first row, unless every finite logit is equal.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([0.0, 0.0, -1.0], k=1))  # -> [0]
    print(kept([0.0, 0.0], k=1))  # -> [0, 1]
