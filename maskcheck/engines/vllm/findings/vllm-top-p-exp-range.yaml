title: top-p fails when the logits are far apart
versions: 0.24.0, 0.29.0, 0.35.0
severity: default
default_path: true
reached_by: >-
  Requests with top-k or top-p. On CUDA the kernel runs when the batch also holds a greedy or a
  seeded request, and under speculative decoding. Other batches go to FlashInfer.
rating: fix
text: >-
  Softmax subtracts the mean plus 10 standard deviations, not the maximum, so `exp` can underflow. A
  low temperature, or a grammar that leaves a few tokens, gives such rows. The first two rows must
  keep one token, and the last must keep three.
reproduction:
  needs: vllm>=0.29,<0.36
  setup: [interpreter, kept]
  code: |
    print(kept([0.0, -30.0], p=0.9))  # -> [0, 1]
    print(kept([20.0, 0.0, -10.0], p=0.9))  # -> [0, 1, 2]
    print(kept([0.0, 0.0, -4.0, -8.0, -8.0, -28.0, -28.0], p=0.999))  # -> [0, 1]
