title: The split pipeline keeps a tie among the lowest tokens whole
versions: 0.35.0
severity: corner
default_path: true
reached_by: >-
  Rows with top-p and no top-k, in CUDA batches of up to 64 that FlashInfer does not take.
rating: marginal
why: Each answer is right under one convention for ties.
text: >-
  It splits ties, as in the first row, but not a tie among a row's lowest tokens. Two tokens are
  right for the second row too.
reproduction:
  needs: vllm>=0.35,<0.36
  setup: [interpreter, split]
  code: |
    logits = [[0.0, -1.0, -1.0, -3.0], [0.0, -1.0, -1.0, -torch.inf]]
    logits, p = torch.tensor(logits, device=device), torch.tensor([0.7, 0.7], device=device)
    _apply_topp_split(logits, None, p, -torch.inf, 1)
    print(logits.isfinite().sum(1).tolist())  # -> [2, 3]
