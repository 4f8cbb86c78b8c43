"""TRL's fused head, from which its GRPO, RLOO and DPO trainers take their log-probs."""

import functools
from types import SimpleNamespace
from typing import Any

from maskcheck.engines._softmax_symptoms import tokens_are_a_view
from maskcheck.kit import Adapter, Target, lift


def _expm1(block: Any) -> Any:
    """libdevice's function, which Triton's interpreter lacks."""
    import numpy as np
    import triton.language as tl
    from triton.runtime.interpreter import TensorHandle

    return tl.tensor(TensorHandle(np.expm1(block.handle.data), block.handle.dtype), block.type)


def _head(*, kernels: bool) -> Target:
    """It is lifted because its backward pass imports a module that needs datasets and pandas."""
    settings: dict[str, Any] = {"_use_triton": lambda device: kernels}
    if kernels:
        import triton

        if triton.knobs.runtime.interpret:
            settings["libdevice"] = SimpleNamespace(expm1=_expm1)
    function = lift("trl.kernels.chunked_logprob:ChunkedLogProbFunction", settings)
    chunk_size = lift("trl.trainer.utils:_CHUNKED_LOGPROB_CHUNK_SIZE")
    no_soft_cap, no_scale, outputs = None, 1.0, ("entropy",)

    def head(hidden: Any, weight: Any, tokens: Any, *, temperature: float, bias: Any) -> Any:
        options = (temperature, chunk_size, no_soft_cap, no_scale, outputs)
        return function.apply(hidden, weight, bias, tokens, *options)[:2]

    return head


SYMPTOMS = {"trl-head-strided-tokens": tokens_are_a_view}

_trl = functools.partial(
    Adapter, contract="linear-log-probs", domain={"params": "scalar", "shape": "batch"}
)

ADAPTERS = (
    _trl(
        "trl",
        load=functools.partial(_head, kernels=False),
        path="ChunkedLogProbFunction in torch, as on a device without Triton",
        devices=("cpu",),
    ),
    _trl(
        "trl-triton",
        load=functools.partial(_head, kernels=True),
        path="ChunkedLogProbFunction in Triton, as GRPO, RLOO and DPO run it on a GPU",
        triton=True,
        cpu_domain={"dtype": "float32,float16"},  # The interpreter rounds bfloat16 towards 0.
        cpu_substitutions=("NumPy's expm1 stands for libdevice's",),
        effort=0.1,
    ),
)
