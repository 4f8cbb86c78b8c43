title: top-k drops a tie with the lowest token
versions: 0.24.0, 0.29.0, 0.35.0
severity: corner
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: duplicate
duplicate_of: vllm-top-p-drops-lowest
text: >-
  When the k-th token ties with the row's lowest, all of those are dropped. Two tokens must be kept
  here, or the whole tie.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([0.0, -1.0, -1.0], k=2))  # -> [0]
    print(kept([2.0, 1.0, 1.0, 1.0], k=2))  # -> [0]
