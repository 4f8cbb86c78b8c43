"""What the two contracts of fused heads claim."""

from collections.abc import Mapping
from enum import Enum

from maskcheck.contracts.heads.case import Input
from maskcheck.kit import MEMORY, RUNS, Property, impact
from maskcheck.ranks.conduct import COLLECTIVES, NCCL_SAFE

BACKWARD = "backward"
GRADIENT_OF: Mapping[Input, str] = {
    "hidden": "hidden-gradient",
    "weight": "weight-gradient",
    "bias": "bias-gradient",
}
NUMBERS = ("value", "entropy", *GRADIENT_OF.values())
"""The properties that hold a number against its band."""


class Missing(str, Enum):
    """The kinds of fault of `backward` in which a result carries no gradient."""

    LOG_PROBS = "detached"
    ENTROPY = "detached-entropy"


def properties_of(sharded: bool) -> tuple[Property, ...]:
    who = "Each rank returns" if sharded else "It returns"
    no_backward = "no backward pass followed right results"
    return (
        RUNS,
        Property("output", f"{who} a log-prob for each row, or a pair of those and entropies."),
        MEMORY,
        Property(
            "input-unchanged",
            "No argument is changed by the forward or the backward pass.",
            impact=impact.SIDE_EFFECT,
        ),
        *((COLLECTIVES, NCCL_SAFE) if sharded else ()),
        Property(
            "finite",
            "No result is NaN or infinite, however large the logits or unlikely the token.",
            impact=impact.Impact("a NaN or an infinity reaches the loss", 5),
        ),
        Property("value", "The log-prob is that of the head's scaled logits, within rounding."),
        Property(
            "entropy",
            "The entropy is that of the same logits.",
            if_untested="it returned no entropy",
        ),
        Property(BACKWARD, "Each result carries a gradient, and the backward pass returns."),
        *(
            Property(
                claim,
                f"The gradient of {name} is that of a loss over both results.",
                needs=("bias",) if name == "bias" else (),
                if_untested=no_backward,
            )
            for name, claim in GRADIENT_OF.items()
        ),
        Property(
            "invariant",
            "A row's results have the same bits in any batch.",
            strict=True,
            impact=impact.UNSTABLE,
        ),
    )
