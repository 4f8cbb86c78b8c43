title: Block verification accepts an impossible draft
versions: 1.0.1
severity: corner
default_path: false
reached_by: Speculative decoding with `--speculative-use-block-verification`, which is off by default.
rating: marginal
why: >-
  SGLang's own xgrammar masks allow every token after a forbidden draft, so the NaN must come from the
  model or from a custom logit processor.
text: >-
  The target forbids draft 1, and the row after it is NaN, as the softmax of a row that allows nothing
  is. The chance of accepting both drafts is then `tl.minimum(NaN, 1.0)`, which is 1. Token
  verification, in the second line, gets this right. Triton 3.7's interpreter gives NaN for that
  minimum, unlike a compiled kernel, so the program corrects it. Triton 3.9's needs no correction.
reproduction:
  needs: sglang==1.0.1
  setup: [verify]
  code: |
    from functools import partial

    import numpy as np
    from triton.runtime.interpreter import InterpreterBuilder

    InterpreterBuilder.create_minnumf = lambda builder, x, y: builder.binary_op(x, y, np.fmin)
    p, q = torch.tensor([[1.0, 0.0], [torch.nan, torch.nan], [1.0, 0.0]]), torch.tensor([0.5, 0.5])
    print(verify(partial(chain, block_verification=True), p, q, [1, 0], 0.5, 0.5))  # -> [1, 0, 0]
    print(verify(chain, p, q, [1, 0], 0.5, 0.5))  # -> [0]
