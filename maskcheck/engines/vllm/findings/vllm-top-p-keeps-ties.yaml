title: top-p splits some ties and not others
versions: 0.24.0, 0.29.0, 0.35.0
severity: corner
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: marginal
why: Each answer is right under one convention for ties.
text: >-
  The tied logit is recovered through `exp` and `log`, and matched to within 1e-9. So a trainer
  cannot tell which mask to reproduce.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([1.0, 1.0, 0.0], p=0.2))  # -> [0]
    print(kept([0.1, 0.1, -1.0], p=0.2))  # -> [0, 1]
