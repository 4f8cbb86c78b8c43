"""verl's fused heads, which `use_fused_kernels` turns on. They are lifted, as its helpers are."""

import functools
from typing import Any
from unittest import mock

import numpy as np

from maskcheck.engines import _flash_attn
from maskcheck.engines._head_symptoms import half_precision_scaling_explains
from maskcheck.engines._host_code import AS_IF_ON_CUDA, for_the_interpreter
from maskcheck.kit import Adapter, Fault, Target, lift
from maskcheck.kit.adapting import INTERPRETER_PATCHED, patch_interpreter
from maskcheck.strategies import HeadCase

_SMALLEST_NORMAL_LOG = -87.3
"""Below e to this power, a float32 loses digits, and from e**-104 it is 0."""


def _torch_backend(*, flash_attn: bool) -> Target:
    settings = {
        "_FLASH_ATTN_CROSS_ENTROPY_AVAILABLE": flash_attn,
        "cross_entropy_loss": _flash_attn.cross_entropy_loss() if flash_attn else None,
        "_LIGER_FUSED_LINEAR_SCALED_CROSS_ENTROPY": None,
    }
    module = lift("verl.utils.experimental.torch_functional:FusedLinearForPPO", settings)()

    def head(hidden: Any, weight: Any, tokens: Any, *, temperature: float) -> Any:
        return module(hidden, weight, tokens, temperature)

    return head


def _kernels() -> Target:
    import torch
    import triton

    patch_interpreter()
    function = lift("verl.utils.kernel.linear_cross_entropy:LinearCrossEntropy")
    # Its passes import this file, in which a sharded call asks verl's platforms for streams and
    # events. A CPU does everything in order, so there they need do nothing.
    kernels = function.forward.__builtins__["__import__"]("kernels", fromlist=["*"], level=1)
    is_interpreted = triton.knobs.runtime.interpret
    kernels.get_torch_device = mock.MagicMock if is_interpreted else lambda: torch.cuda
    apply: Target = for_the_interpreter(function).apply
    return apply


def _triton_backend() -> Target:
    apply = _kernels()

    def head(hidden: Any, weight: Any, tokens: Any, *, temperature: float) -> Any:
        return apply(hidden, weight, tokens, temperature, "none")

    return head


def _sharded_triton_backend() -> Target:
    apply = _kernels()

    def head(hidden: Any, weight: Any, tokens: Any, *, tp_group: Any, temperature: float) -> Any:
        return apply(hidden, weight, tokens, temperature, "none", tp_group)

    return head


def _every_logit_is_far_below_zero(case: HeadCase, answers: Any, fault: Fault) -> bool:
    tops = case.distinct_logits[:, case.token_order].max(axis=1) / np.array(case.temperatures)
    is_low = tops[case.order] < _SMALLEST_NORMAL_LOG
    # Every row of the batch adds to each row of the weight's gradient.
    return bool(is_low.any() if fault.property == "weight-gradient" else is_low[fault.row])


SYMPTOMS = {
    "verl-head-half-precision": half_precision_scaling_explains,
    "verl-head-low-logits": _every_logit_is_far_below_zero,
}

_verl = functools.partial(Adapter, contract="linear-log-probs", needs={"verl": ">=0.9,<0.10"})
_OF_TORCH = {"params": "scalar", "shape": "any"}
# The host code asserts the layout and the width. On a GPU, its float32 products are in TF32.
_OF_KERNELS = {
    "params": "scalar",
    "shape": "batch",
    "layout": "contiguous",
    "width": "aligned",
    "dtype": "float16,bfloat16",
}
_triton = functools.partial(
    _verl,
    "verl-triton",
    triton=True,
    cpu_domain={"dtype": "float32,float16"},  # The interpreter cannot multiply bfloat16 matrices.
    cpu_substitutions=(INTERPRETER_PATCHED, AS_IF_ON_CUDA),
    nightly_only="each backward pass takes the interpreter over a second",
)

ADAPTERS = (
    _verl(
        "verl",
        load=functools.partial(_torch_backend, flash_attn=False),
        path="FusedLinearForPPO, the default impl_backend, where flash-attn is not installed",
        domain=_OF_TORCH,
    ),
    _verl(
        "verl-flash-attn",
        load=functools.partial(_torch_backend, flash_attn=True),
        path="FusedLinearForPPO, the default impl_backend, with flash-attn's cross-entropy",
        domain=_OF_TORCH,
        needs={"verl": ">=0.9,<0.10", **_flash_attn.NEEDS},
        triton=True,
        cpu_substitutions=(AS_IF_ON_CUDA,),
        effort=0.1,
    ),
    _triton(
        load=_triton_backend,
        path="linear_cross_entropy, which is impl_backend=triton",
        domain=_OF_KERNELS,
        effort=0.05,
    ),
    _triton(
        contract="sharded-linear-log-probs",
        load=_sharded_triton_backend,
        path="linear_cross_entropy with a process group, as the Megatron engine calls it",
        # The gather of sequence parallelism, which comes before it, adds up the ranks' gradients.
        domain={**_OF_KERNELS, "all-reduce": "caller"},
        cpu_substitutions=(INTERPRETER_PATCHED, AS_IF_ON_CUDA, "streams and events do nothing"),
        effort=0.1,
    ),
)
