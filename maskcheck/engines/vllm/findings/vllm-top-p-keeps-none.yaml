title: A tiny top-p keeps no token
versions: 0.24.0, 0.29.0, 0.35.0
severity: corner
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: fix
text: >-
  Subtracting p from the top token's mass changes nothing in float32, so that token counts as
  surplus, and the row becomes all `-inf`. vLLM accepts any `top_p` above 0. Token 0 must be kept.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([1.0, 0.0], p=1e-9))  # -> []
