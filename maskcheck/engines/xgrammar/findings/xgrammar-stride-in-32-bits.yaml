title: A row stride is cut to 32 bits
versions: 0.2.9
severity: corner
default_path: true
reached_by: Logits on a CPU, for which `apply_token_bitmask_inplace` chooses the `cpu` back end.
rating: marginal
why: No engine holds its rows of logits 2^31 elements apart.
text: >-
  The bitmask forbids both tokens, but row 1 keeps its logit, and the write goes 4 GiB before the
  tensor. Usually that memory is not mapped, and the process ends.
reproduction:
  needs: xgrammar==0.2.9
  code: |
    import tempfile

    import numpy
    import torch
    import xgrammar

    sparse = numpy.memmap(tempfile.TemporaryFile(), numpy.float16, "w+", shape=2**32 + 1)
    memory = torch.from_numpy(sparse)
    logits = memory.as_strided((2, 1), (2**31, 1), 2**31)
    xgrammar.apply_token_bitmask_inplace(logits, torch.zeros(2, 1, dtype=torch.int32))
    print(logits.tolist(), memory[0].item())  # -> [[-inf], [0.0]] -inf
