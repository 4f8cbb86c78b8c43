title: Applying a bitmask writes past the row
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Logits on a CPU, for which `apply_token_bitmask_inplace` chooses the `cpu` back end. It takes a
  row that allows every token, in a vocabulary that is no multiple of 32.
rating: fix
text: >-
  Both rows allow every token, so nothing may change. The first zero bit of row 0 lies past the
  vocabulary, and is masked all the same. That place is the first logit of row 1.
reproduction:
  needs: xgrammar==0.2.9
  code: |
    import torch
    import xgrammar

    logits = torch.zeros(2, 3)
    xgrammar.apply_token_bitmask_inplace(logits, torch.tensor([[7], [-1]], dtype=torch.int32))
    print(logits.tolist())  # -> [[0.0, 0.0, 0.0], [-inf, 0.0, 0.0]]
