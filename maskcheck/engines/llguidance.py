"""llguidance's two ways to apply a bitmask. Its matcher is in grammar.py."""

from typing import Any

from maskcheck.contracts.base import Target
from maskcheck.engines.base import Bundled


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


TARGETS = (
    Bundled(
        "llguidance",
        "bitmask-apply",
        _torch,
        package="llguidance",
        conventions={"uncovered": "masked"},
        cpu_substitutions=("its kernel runs eagerly, not through torch.compile",),
    ),
    Bundled(
        "llguidance-numpy",
        "bitmask-apply",
        _numpy,
        package="llguidance",
        conventions={"uncovered": "masked"},
        domain={"dtype": "float32"},
        devices=("cpu",),
    ),
)
