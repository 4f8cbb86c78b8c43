title: A near tie at the top turns both filters off
versions: 0.24.0, 0.29.0, 0.35.0
severity: corner
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: fix
text: >-
  The pivot of top-p rounds up to the highest logit. The kernel then skips masking, so even top-k is
  lost. Only token 0 may be kept.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([0.0, -(2.0**-22), -1.0], k=1, p=0.001))  # -> [0, 1, 2]
