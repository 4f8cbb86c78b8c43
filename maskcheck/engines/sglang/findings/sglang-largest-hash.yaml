title: A seeded draw can pick a masked token
versions: 0.5.12
severity: corner
default_path: true
reached_by: >-
  Any request with a `sampling_seed`, and every request under `--enable-deterministic-inference`.
  At 151,936 tokens, about one draw in 28,000 meets it.
rating: fix
upstream:
  - https://github.com/sgl-project/sglang/issues/25106
  - https://github.com/sgl-project/sglang/pull/33423
text: >-
  `multinomial_with_seed` divides each token's 32-bit hash by the largest one. For that hash the
  result is 1, so the token's Gumbel noise is infinite. It then wins whatever its probability is,
  and also if it is masked, since `argmax` picks a NaN. 1.0.1 caps the noise. Token 0 is masked
  here. The code takes the function out of `sampler.py`, whose imports need a GPU build.
reproduction:
  needs: sglang==0.5.12
  code: |
    import os

    os.environ.update(TRITON_INTERPRET="1", TORCHDYNAMO_DISABLE="1")
    import ast
    import importlib.metadata
    import runpy

    import torch

    layers = importlib.metadata.distribution("sglang").locate_file("sglang/srt/layers")
    murmur_hash32 = runpy.run_path(str(layers / "utils/hash.py"))["murmur_hash32"]
    for node in ast.parse((layers / "sampler.py").read_text()).body:
        if getattr(node, "name", "") == "multinomial_with_seed":
            exec(ast.unparse(node))

    log_probs = torch.tensor([[-torch.inf, 0.0]])
    seed, position = torch.tensor([4152235459]), torch.tensor([7])
    print(multinomial_with_seed(log_probs, seed, position).item())  # -> 0
