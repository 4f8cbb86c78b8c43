title: The split pipeline places the top-p cut coarsely
versions: 0.35.0
severity: corner
default_path: true
reached_by: >-
  Rows with top-p and no top-k, in CUDA batches of up to 64 that FlashInfer does not take.
rating: marginal
why: >-
  The bounded search trades accuracy for speed, and the tokens that it confuses are almost equally
  likely.
text: >-
  Five rounds of eight pivots place the cut to within a 59,049th of the row's range of logits. One
  token is right here.
reproduction:
  needs: vllm>=0.35,<0.36
  setup: [interpreter, split]
  code: |
    logits, p = torch.tensor([[0.0, -20.0, -1e-4]], device=device), torch.tensor([0.2], device=device)
    _apply_topp_split(logits, None, p, -torch.inf, 1)
    print(logits.isfinite().sum(1).tolist())  # -> [2]
