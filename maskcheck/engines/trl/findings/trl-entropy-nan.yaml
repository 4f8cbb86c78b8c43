title: Entropy is NaN on a masked row
versions: 1.20.0, 1.21.0
severity: corner
default_path: false
reached_by: >-
  The experimental trainers SDPO, SDFT, ORPO and CPO, and outside callers. GRPO, RLOO and DPO call
  `ChunkedLogProbFunction` instead.
rating: marginal
why: It was reported, and the issue and its fixes were closed with the code left as it is.
upstream:
  - https://github.com/huggingface/trl/issues/7221
text: >-
  The fallback and the kernel both multiply a probability of 0 by `-inf`. The entropy of this row is
  log 2.
reproduction:
  needs: trl>=1.20,<2
  setup: [helpers]
  code: |
    row = torch.tensor([[0, 0, -torch.inf]])
    print(trl.entropy_from_logits(row))  # -> tensor([nan])
    print(kernel(row, torch.tensor([0]))[1])  # -> tensor([nan])
