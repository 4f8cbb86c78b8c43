title: top-p cannot part close probabilities
versions: 0.24.0, 0.29.0, 0.35.0
severity: corner
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: marginal
why: >-
  The bounded search trades accuracy for speed, and the tokens that it confuses are almost equally
  likely.
text: >-
  The search ends after 18 halvings, so probabilities that differ by less than about 4e-6 of the top
  one fall on either side of the cut. That takes near ties, or a cut far down the tail. The split
  pipeline has the same fault. Token 0 alone holds 0.3 here, so it alone should be kept.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([0.0, -1e-6, -2e-6, -1.0], p=0.2))  # -> [0, 1]
