title: The temperature, min-p and top-k kernels' row offsets wrap
versions: 0.24.0
severity: corner
default_path: false
reached_by: >-
  A batch that these kernels filter, and that holds more than 2^31 logits. At a vocabulary of 262,144
  that is more than 8,192 rows.
rating: marginal
why: It is fixed in 0.29.0.
text: >-
  The kernels multiply an int32 row index by the stride. Here a wide stride gets past 2^31 in three
  rows. Min-p should drop each row's first token, but the last row keeps it.
reproduction:
  needs: vllm==0.24.0
  code: |
    import os
    import tempfile

    os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="")
    import numpy
    import torch
    from vllm.v1.worker.gpu.sample.min_p import apply_min_p

    sparse = numpy.memmap(tempfile.TemporaryFile(), numpy.float32, "w+", shape=2**32 + 2)
    logits = torch.from_numpy(sparse).as_strided((3, 2), (2**30, 1), 2**31)
    logits[:, 0] = -1
    apply_min_p(logits, torch.arange(3, dtype=torch.int32), torch.full((3,), 0.5))
    print(logits[:, 0].tolist())  # -> [-inf, -inf, -1.0]
