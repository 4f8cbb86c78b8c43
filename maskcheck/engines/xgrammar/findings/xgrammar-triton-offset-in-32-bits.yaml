title: The Triton back end's row offset wraps
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Every caller with CUDA logits, for which Triton is the default back end. The offset wraps only past
  2^31 logits, which at a vocabulary of 262,144 is row 8,192.
rating: fix
text: >-
  The kernel multiplies an int32 row index by the stride. Here a wide stride gets past 2^31 in three
  rows. The last row keeps its forbidden logit, and the write goes 4 GiB before the tensor. It was
  seen in Triton's interpreter.
reproduction:
  needs: xgrammar>=0.2.9
  code: |
    import os
    import tempfile

    os.environ.update(TRITON_INTERPRET="1")
    import numpy
    import torch
    from xgrammar.kernels import apply_token_bitmask_inplace_triton as module

    sparse = numpy.memmap(tempfile.TemporaryFile(), numpy.float16, "w+", shape=2**32 + 1)
    memory = torch.from_numpy(sparse)
    logits = memory.as_strided((3, 1), (2**30, 1), 2**31)
    bitmask, rows = torch.zeros(3, 1, dtype=torch.int32), torch.arange(3, dtype=torch.int32)
    launch = module.apply_token_bitmask_inplace_kernel[(1,)]
    launch(logits, bitmask, rows, 3, 1, 2**30, 1, NUM_SMS=1, BLOCK_SIZE=4096)
    print(logits.tolist(), memory[0].item())  # -> [[-inf], [-inf], [0.0]] -inf
