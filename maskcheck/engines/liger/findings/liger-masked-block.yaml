title: The loss is NaN when a row starts with masked tokens
versions: 0.8.7
severity: corner
default_path: true
reached_by: >-
  Every call of its cross-entropy. It takes logits that a grammar or a keep mask has set to `-inf`.
rating: fix
text: >-
  If a row's first block of 32,768 logits holds only `-inf`, the running maximum gives `exp(-inf +
  inf)`. The loss here should be 0. The kernel ran in Triton's interpreter.
reproduction:
  needs: liger-kernel>=0.8,<0.9
  code: |
    import os

    os.environ["TRITON_INTERPRET"] = "1"
    import torch
    from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction

    row = torch.full((1, 32_769), -torch.inf)
    row[0, -1] = 0
    print(LigerCrossEntropyFunction.apply(row, torch.tensor([32_768]), None)[0])  # -> tensor(nan)
