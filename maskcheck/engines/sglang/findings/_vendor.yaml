name: SGLang
tracker: https://github.com/sgl-project/sglang/issues
text: The kernels ran in Triton's interpreter.
setups:
  verify: |
    import os

    os.environ["TRITON_INTERPRET"] = "1"
    import torch
    from sglang.kernels.ops.speculative import reject_sampling, target_only_sampling

    chain = reject_sampling.chain_speculative_sampling_triton
    tree = target_only_sampling.tree_speculative_sampling_target_only_triton
    LAST = 1 - 2**-24


    def verify(kernel, p, q, drafts, coin, last_coin, links=(None, None)):
        nodes, t = len(drafts) + 1, torch.tensor
        tokens, path = torch.full((2, nodes), -1, dtype=torch.int32)
        outputs = tokens, path[None], torch.zeros(1, dtype=torch.int32)
        shape = t([[0, *drafts]]), torch.arange(nodes)[None], *links
        coins = torch.full((1, nodes), coin), t([last_coin])
        p, q = (rows.expand(1, nodes, -1).contiguous() for rows in (p, q))
        kernel(*outputs, *shape, *coins, p, q, 1.0, 1.0, True)
        return tokens[path[path >= 0]].tolist()
