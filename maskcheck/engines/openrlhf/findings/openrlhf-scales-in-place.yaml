title: "`log_probs_from_logits` divides the caller's logits by the temperature"
versions: 0.11.2
severity: option
default_path: false
reached_by: >-
  Outside callers that pass a temperature. Its own actor divides first, and passes none.
rating: marginal
why: Nothing in OpenRLHF takes this path.
text: So a second call gives another answer.
reproduction:
  needs: openrlhf>=0.11,<0.12
  setup: [utils]
  code: |
    logits, token = torch.tensor([[1.0, 2.0]]), torch.tensor([0])
    print(utils.log_probs_from_logits(logits, token, 0.5))  # -> tensor([-2.1269])
    print(utils.log_probs_from_logits(logits, token, 0.5))  # -> tensor([-4.0182])
