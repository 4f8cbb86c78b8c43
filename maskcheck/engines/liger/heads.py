"""Liger's fused heads. Their loss for each token is a log-prob with its sign turned."""

import functools
from typing import Any

from maskcheck.engines._head_symptoms import half_precision_scaling_explains
from maskcheck.kit import Adapter, Target, lift
from maskcheck.kit.adapting import INTERPRETER_PATCHED, patch_interpreter

# It is lifted because importing the package would take each rank several seconds.
_SCALED = "liger_kernel.ops.fused_linear_scaled_cross_entropy"
_IGNORED_LABEL = -100


def _scaled() -> Target:
    function = lift(f"{_SCALED}:LigerFusedLinearScaledCrossEntropyFunction")

    def head(hidden: Any, weight: Any, tokens: Any, *, temperature: float) -> Any:
        loss, entropy = function.apply(hidden, weight, tokens, temperature, return_entropy=True)
        return -loss, entropy

    return head


def _sharded_fallback() -> Target:
    """The public function in front of it takes only CUDA tensors."""
    apply = lift(f"{_SCALED}:_apply_tp_fallback")

    def head(hidden: Any, weight: Any, tokens: Any, *, tp_group: Any, temperature: float) -> Any:
        loss, entropy = apply(hidden, weight, tokens, temperature, _IGNORED_LABEL, True, tp_group)
        return -loss, entropy

    return head


def _cross_entropy() -> Target:
    from liger_kernel.ops.fused_linear_cross_entropy import LigerFusedLinearCrossEntropyFunction

    patch_interpreter()
    no_weight, no_z_loss, no_smoothing = None, 0.0, 0.0
    settings = (no_weight, _IGNORED_LABEL, no_z_loss, no_smoothing, "none")

    def head(hidden: Any, weight: Any, tokens: Any, *, bias: Any) -> Any:
        apply = LigerFusedLinearCrossEntropyFunction.apply
        return -apply(hidden, weight, tokens, bias, *settings)[0]

    return head


SYMPTOMS = {"liger-head-half-precision": half_precision_scaling_explains}

_liger = functools.partial(
    Adapter,
    domain={"params": "scalar", "shape": "batch", "ignored-labels": "any"},
    needs={"liger-kernel": ">=0.8.7"},
)

ADAPTERS = (
    _liger(
        "liger",
        "linear-log-probs",
        _scaled,
        path="LigerFusedLinearScaledCrossEntropyFunction in torch, as on GPUs before Hopper",
        devices=("cpu",),
    ),
    _liger(
        "liger-cross-entropy",
        "linear-log-probs",
        _cross_entropy,
        path="LigerFusedLinearCrossEntropyFunction with no reduction, and its Triton kernel",
        triton=True,
        cpu_domain={"dtype": "float32,float16"},  # The interpreter rounds bfloat16 towards 0.
        cpu_substitutions=(INTERPRETER_PATCHED,),
        effort=0.1,
    ),
    _liger(
        "liger",
        "sharded-linear-log-probs",
        _sharded_fallback,
        path="LigerFusedLinearScaledCrossEntropyTPFunction in torch, as without its native kernel",
    ),
)
