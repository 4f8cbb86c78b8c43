name: OpenRLHF
tracker: https://github.com/OpenRLHF/OpenRLHF/issues
setups:
  utils: |
    import os, runpy, sys, types
    from importlib.metadata import distribution
    from unittest.mock import MagicMock

    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    import torch

    sys.modules["deepspeed"] = MagicMock()
    file = distribution("openrlhf").locate_file("openrlhf/models/utils.py")
    utils = types.SimpleNamespace(**runpy.run_path(str(file)))
  flash-attn: |
    import contextlib, os, runpy
    from importlib.metadata import distribution

    os.environ["TRITON_INTERPRET"] = "1"
    import torch

    torch.cuda.device = contextlib.nullcontext
    file = distribution("flash-attn").locate_file("flash_attn/ops/triton/cross_entropy.py")
    cross_entropy_loss = runpy.run_path(str(file))["cross_entropy_loss"]
