title: top-p drops the lowest candidate
versions: 0.24.0, 0.29.0, 0.35.0
severity: default
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: fix
text: >-
  The pivot never goes below the lowest value, so that token is lost when top-p needs it. A grammar
  that leaves a few tokens, or a small top-k, gives such rows at any vocabulary size. Token 0 holds
  0.73 of the mass here, so both tokens must be kept.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([0.0, -1.0], p=0.9))  # -> [0]
    print(kept([0.0, -1.0] + [-torch.inf] * 998, k=50, p=0.9))  # -> [0]
