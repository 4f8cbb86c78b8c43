title: The bitmask kernel's row offset wraps
versions: 0.24.0, 0.35.0, 0.36.0
severity: corner
default_path: true
reached_by: >-
  Every structured-output request. The offset wraps only past 2^31 logits, which at a vocabulary of
  262,144 is row 8,192.
rating: fix
text: >-
  The kernel multiplies an int32 row index by the stride. Here a wide stride gets past 2^31 in three
  rows. The last row keeps its forbidden logit, and the write goes 4 GiB before the tensor.
reproduction:
  needs: vllm>=0.35,<0.36
  code: |
    import os
    import tempfile

    os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="", VLLM_TARGET_DEVICE="cpu")
    import numpy
    import torch
    from vllm.v1.worker.gpu.structured_outputs import _apply_grammar_bitmask_kernel as kernel

    sparse = numpy.memmap(tempfile.TemporaryFile(), numpy.float16, "w+", shape=2**32 + 1)
    memory = torch.from_numpy(sparse)
    logits, rows = memory.as_strided((3, 1), (2**30, 1), 2**31), torch.arange(4, dtype=torch.int32)
    bitmask = torch.zeros(3, 1, dtype=torch.int32)
    launch = kernel[3, 1]
    launch(logits, 2**30, rows, rows, bitmask, 1, 1, MASK_STRIDE=1, BLOCK_SIZE=8192)
    print(logits.tolist(), memory[0].item())  # -> [[-inf], [-inf], [0.0]] -inf
