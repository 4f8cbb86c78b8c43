title: The fused head's fallback divides in half precision
versions: 0.8.7
severity: option
default_path: false
reached_by: >-
  `LigerFusedLinearScaledCrossEntropyFunction` at a temperature other than 1, on a device for which
  it has no kernel, such as an A100.
rating: fix
text: >-
  The fallback divides by the temperature before it casts to float32. Its tensor-parallel twin casts
  first. Both losses here should be 1.37.
reproduction:
  needs: liger-kernel>=0.8.7,<0.9
  code: |
    import torch
    from liger_kernel.ops import LigerFusedLinearScaledCrossEntropyFunction as Head

    hidden, weight, token = torch.ones(1, 1), torch.tensor([[23.25], [22.5]]), torch.tensor([1])
    print(f"{Head.apply(hidden.bfloat16(), weight.bfloat16(), token, 0.7).item():.2f}")  # -> 1.31
    print(f"{Head.apply(hidden, weight, token, 0.7).item():.2f}")  # -> 1.37
