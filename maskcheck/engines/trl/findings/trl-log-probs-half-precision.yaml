title: The fallback works in half precision
known: [trl-log-probs-half-precision, trl-entropy-half-precision]
versions: 1.20.0, 1.21.0
severity: option
default_path: false
reached_by: >-
  The experimental trainers SDPO, SDFT, ORPO and CPO, and outside callers. GRPO, RLOO and DPO call
  `ChunkedLogProbFunction` instead. On a GPU the kernel runs in its place.
rating: marginal
why: Training on a GPU does not take the fallback.
text: >-
  It divides by the temperature, and normalises, in the logits' dtype, for log-probs and for
  entropy. The kernel, in the second line, is right.
reproduction:
  needs: trl>=1.20,<2
  setup: [helpers]
  code: |
    logits, token = torch.tensor([[23.25, 22.5]]).bfloat16(), torch.tensor([1])
    print(f"{trl.selective_log_softmax(logits, token, 0.7).item():.2f}")  # -> -1.31
    print(f"{kernel(logits, token, 0.7)[0].item():.2f}")  # -> -1.37
