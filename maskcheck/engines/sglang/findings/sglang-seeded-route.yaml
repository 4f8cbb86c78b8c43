title: A seeded draw depends on its neighbours
versions: 0.5.12, 1.0.1
severity: default
default_path: true
reached_by: >-
  Any request with a `sampling_seed`, and every request under `--enable-deterministic-inference`.
rating: fix
upstream:
  - https://github.com/sgl-project/sglang/pull/35697
text: >-
  `Sampler._sample_from_probs` gives a token the noise of its id. But if any request in the batch
  has a filter or is greedy, it sorts every row and gives a token the noise of its rank. Both ways
  draw from the right distribution, but they give different tokens for one seed. The two numbers
  here should be equal. The code takes the two functions out of `sampler.py`, whose imports need a
  GPU build.
reproduction:
  needs: sglang==1.0.1
  code: |
    import os

    os.environ.update(TRITON_INTERPRET="1", TORCHDYNAMO_DISABLE="1")
    import ast
    import importlib.metadata
    from typing import Optional

    import torch
    from sglang.kernels.ops.sampling.murmur_hash import murmur_hash32_kernel


    def murmur_hash32(seeds, positions, columns):  # The GPU's kernel, in place of the CPU extension.
        shape = len(seeds), len(columns)
        words = torch.empty(shape, dtype=torch.uint32)
        launch = murmur_hash32_kernel[shape[0], 1]
        launch(seeds, positions, columns, words, *shape, BLOCK_SIZE=2)
        return words


    def is_npu():
        return False


    path = importlib.metadata.distribution("sglang").locate_file("sglang/srt/layers/sampler.py")
    for node in ast.parse(path.read_text()).body:
        if getattr(node, "name", "").endswith(("probs_torch", "with_seed")):
            exec(ast.unparse(node))

    probs, zero, one = torch.tensor([[0.4, 0.6]]), torch.tensor([0]), torch.ones(1)
    alone = sampling_from_probs_torch(probs, zero, zero)
    beside_a_filter = top_k_top_p_min_p_sampling_from_probs_torch(
        probs, zero + 2, one, 0, False, zero, zero
    )
    print(alone.item(), beside_a_filter.item())  # -> 0 1
