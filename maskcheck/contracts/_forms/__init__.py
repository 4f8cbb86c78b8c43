"""The forms of input that the contracts over a batch of logits share."""

from collections.abc import Mapping

from maskcheck.kit import AUTO, Option, Scope

SHAPES = {
    "batch": "[rows, vocab]",
    "sequence": "[batch, sequence, vocab]",
    "last-position": "[batch, sequence, vocab], and answers for the last position",
    "row": "one 1-D row",
    "one-sequence": "[1, sequence, vocab], and answers for the last position",
}
ROW_BY_ROW = ("row", "one-sequence")
"""The shapes in which a call holds one row of a case."""
AFTER_A_POSITION = ("last-position", "one-sequence")
"""The shapes in which each row of a case comes after another, which the target must pass over."""
ARRAYS = Option((AUTO, "torch", "numpy"), "what the target is given")
_KEYS = ("shape", "arrays", "input", "answer", "masking")


def shape_option(*shapes: str) -> Option:
    return Option((AUTO, *shapes), "; ".join(f"{shape}: {SHAPES[shape]}" for shape in shapes))


def form_of(scope: Scope, key: str) -> str:
    return scope.domain.get(key, AUTO)


def without_forms(domain: Mapping[str, str]) -> dict[str, str]:
    """The keys that strategies honour. A case is the same in every form."""
    return {key: value for key, value in domain.items() if key not in _KEYS}


def device_for(scope: Scope, device: str) -> str:
    return "cpu" if form_of(scope, "arrays") == "numpy" else device
