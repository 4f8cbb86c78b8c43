title: A draft that is rejected for rounding raises an error
versions: 5.27.1
severity: corner
default_path: false
reached_by: Sampled generation with an assistant model.
rating: marginal
why: It takes two rows that are equal to within rounding, and a very rare random number.
text: >-
  When the assistant's row nearly equals the model's, `_speculative_sampling` can reject a draft
  although max(p - q, 0) is 0 everywhere. The residual is then 0 / 0. After this seed, torch's first
  uniform number is 1 - 2^-24.
reproduction:
  needs: transformers==5.27.1
  code: |
    import torch
    from transformers.generation.utils import _speculative_sampling

    target, draft = torch.tensor([[[0.0, -9.0]] * 2]), torch.tensor([[[0.0, -8.99999]]])
    torch.manual_seed(22771378)
    try:
        _speculative_sampling(torch.tensor([[1]]), draft, 1, target)
    except RuntimeError as error:
        print(str(error)[:40])  # -> probability tensor contains either `inf`
