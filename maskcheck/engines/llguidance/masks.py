"""llguidance's two ways to apply a bitmask."""

from typing import Any

from maskcheck.kit import Adapter, Target


def _torch() -> Target:
    import torch
    from llguidance.torch import apply_token_bitmask_inplace

    def apply(logits: Any, bitmask: Any) -> None:
        # Its kernel is under torch.compile, which would build code for each new shape and dtype.
        with torch.compiler.set_stance("default" if logits.is_cuda else "force_eager"):
            apply_token_bitmask_inplace(logits, bitmask)

    return apply


def _numpy() -> Target:
    from llguidance.numpy import apply_token_bitmask_inplace

    return lambda logits, bitmask: apply_token_bitmask_inplace(logits.numpy(), bitmask.numpy())


ADAPTERS = (
    Adapter(
        "llguidance",
        "bitmask-apply",
        _torch,
        conventions={"uncovered": "masked"},
        cpu_substitutions=("its kernel runs eagerly, not through torch.compile",),
    ),
    Adapter(
        "llguidance-numpy",
        "bitmask-apply",
        _numpy,
        conventions={"uncovered": "masked"},
        domain={"dtype": "float32"},
        devices=("cpu",),
    ),
)
