title: The logits are divided by the temperature in half precision
versions: 0.9.1
severity: option
default_path: false
reached_by: >-
  FSDP and Megatron training at a rollout temperature other than 1, which is the default.
rating: fix
text: >-
  The engine rounds the temperature to the logits' dtype, and divides there. Autocast on a GPU does
  not widen a division. Both log-probs here should be -1.37.
reproduction:
  needs: verl>=0.9,<0.10
  setup: [helpers]
  code: |
    logits, token = torch.tensor([[23.25, 22.5]]), torch.tensor([1])
    for x in (logits.bfloat16(), logits):
        scaled = x / torch.tensor(0.7).to(x.dtype)  # As in _scale_logits_by_temperature.
        print(f"{verl.logprobs_from_logits(scaled, token).item():.2f}")
    # -> -1.31
    # -> -1.37
