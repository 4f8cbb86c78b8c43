title: The fused head's kernels take the tokens for contiguous
versions: 1.20.0, 1.21.0
severity: corner
default_path: true
reached_by: GRPO, RLOO and DPO call it. It takes a caller whose tokens are a strided view.
rating: marginal
why: TRL's own trainers pass a fresh copy.
text: >-
  `ChunkedLogProbFunction` gives its kernels the tokens without their stride, so a view gets the
  log-probs of other tokens, and no error. Both lines here should be equal.
reproduction:
  needs: trl>=1.20,<2
  code: |
    import os

    os.environ["TRITON_INTERPRET"] = "1"
    import torch
    from trl.kernels import chunked_logprob

    chunked_logprob._use_triton = lambda device: True
    hidden, weight = torch.ones(2, 1), torch.tensor([[0.0], [1.0], [2.0]])
    column = torch.tensor([[1, 0], [2, 0]])[:, 0]
    for tokens in (column.contiguous(), column):
        print(chunked_logprob.ChunkedLogProbFunction.apply(hidden, weight, None, tokens, 1.0, 8)[0])
    # -> tensor([-1.4076, -0.4076])
    # -> tensor([-1.4076, -2.4076])
