title: The bitmask kernel takes the width for the row stride
versions: 0.5.12, 1.0.1
severity: corner
default_path: true
reached_by: >-
  Every xgrammar request on CUDA. The logits are a view only if the head is padded and gives
  float32, since the cast from half precision copies them.
rating: fix
text: >-
  `apply_token_bitmask_inplace_triton` passes `shape[1]` as the stride of both tensors. On a view of
  a padded buffer it writes outside the view, and leaves token 0 of row 1 unmasked.
reproduction:
  needs: sglang==1.0.1
  code: |
    import os

    os.environ["TRITON_INTERPRET"] = "1"
    import torch
    from sglang.kernels.ops.grammar.bitmask_ops import apply_token_bitmask_inplace_triton

    buffer = torch.zeros(2, 4)
    apply_token_bitmask_inplace_triton(buffer[:, :2], torch.tensor([[-1], [2]], dtype=torch.int32))
    print(buffer.tolist())  # -> [[0.0, 0.0, -inf, 0.0], [0.0, 0.0, 0.0, 0.0]]
