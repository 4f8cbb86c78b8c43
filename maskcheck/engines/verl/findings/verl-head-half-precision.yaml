title: The torch head divides in half precision
versions: 0.9.1
severity: option
default_path: false
reached_by: >-
  `use_fused_kernels`, which is off by default, at a temperature other than 1.
rating: fix
text: >-
  It divides the product by the temperature before it casts to float32. bfloat16 holds both logits
  here exactly, so the whole error comes from the division. Both log-probs should be -1.37.
reproduction:
  needs: verl>=0.9,<0.10
  setup: [heads]
  code: |
    hidden, weight, token = torch.ones(1, 1), torch.tensor([[23.25], [22.5]]), torch.tensor([1])
    print(f"{head(hidden.bfloat16(), weight.bfloat16(), token, 0.7)[0].item():.2f}")  # -> -1.31
    print(f"{head(hidden, weight, token, 0.7)[0].item():.2f}")  # -> -1.37
