name: verl
tracker: https://github.com/verl-project/verl/issues
text: >-
  The reproductions load verl's files without Ray or Megatron, and run eagerly, without autocast.
  The kernels ran in Triton's interpreter. Two faults lie in flash-attn's cross-entropy kernel,
  which verl calls wherever that package is installed. Report those [to
  flash-attn](https://github.com/Dao-AILab/flash-attention/issues).
setups:
  helpers: |
    import os, runpy, sys, types
    from importlib.metadata import distribution
    from unittest.mock import MagicMock

    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    import torch
    import torch.distributed as dist

    for name in ("tensordict", "transformers", "verl.utils.device", "megatron.core"):
        sys.modules[name] = MagicMock()
    sys.modules["megatron.core"].parallel_state.get_tensor_model_parallel_group = lambda: None
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    verl = types.SimpleNamespace()
    for file in ("torch_functional.py", "megatron/tensor_parallel.py"):
        vars(verl).update(runpy.run_path(str(distribution("verl").locate_file(f"verl/utils/{file}"))))
  heads: |
    import os, runpy, sys
    from importlib.metadata import distribution
    from unittest.mock import MagicMock

    os.environ["TRITON_INTERPRET"] = "1"
    import torch

    sys.modules["verl.utils.device"] = MagicMock(is_cuda_available=False)
    sys.modules["liger_kernel.ops"] = MagicMock()
    folder = distribution("verl").locate_file("verl/utils")
    head = runpy.run_path(f"{folder}/experimental/torch_functional.py")["FusedLinearForPPO"]()
    kernels = runpy.run_path(f"{folder}/kernel/kernels.py")
    torch.Tensor.is_cuda = True
  flash-attn: |
    import contextlib, os, runpy
    from importlib.metadata import distribution

    os.environ["TRITON_INTERPRET"] = "1"
    import torch

    torch.cuda.device = contextlib.nullcontext
    file = distribution("flash-attn").locate_file("flash_attn/ops/triton/cross_entropy.py")
    cross_entropy_loss = runpy.run_path(str(file))["cross_entropy_loss"]
