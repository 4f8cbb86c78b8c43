title: The kernel's log-prob is NaN when a row starts with masked tokens
versions: 1.20.0, 1.21.0
severity: corner
default_path: false
reached_by: >-
  The experimental trainers SDPO, SDFT, ORPO and CPO, and outside callers. GRPO, RLOO and DPO call
  `ChunkedLogProbFunction` instead.
rating: fix
text: >-
  If the first block holds only `-inf`, the running maximum gives `exp(-inf + inf)`. A grammar or a
  keep mask leaves such rows at any real vocabulary size. The log-prob here should be 0.
reproduction:
  needs: trl>=1.20,<2
  setup: [helpers]
  code: |
    row = torch.full((1, 32_000), -torch.inf)
    row[0, -1] = 0
    print(kernel(row, torch.tensor([31_999]))[0])  # -> tensor([nan])
