"""How two right keep masks differ, for `maskcheck diff`."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.masks.case import KeepMaskCase, Mask
from maskcheck.contracts.masks.judge.rows import side_by_side
from maskcheck.kit import Comparison, DifferenceKind, Fault, Measure, Readings

T = TypeVar("T")

TIES = DifferenceKind("ties", "the choice among tied tokens")
ROUNDING = DifferenceKind("rounding", "rounding")
MEASURES = (
    Measure("lost", "tokens sampled by {second} that {first} drops, and so gives -inf", "share"),
    Measure("lost-reverse", "tokens sampled by {first} that {second} drops", "share"),
)


def comparison(
    whole_of: Callable[[Any], KeepMaskCase], mask_of: Callable[[Any, Any], Mask | None]
) -> Comparison[Any, Any]:
    """For a contract whose cases hold a keep-mask case, and whose outcomes give its mask."""

    def on_masks(compare: Callable[..., T]) -> Callable[[Any, Any, Any], T]:
        return lambda case, a, b: compare(whole_of(case), mask_of(case, a), mask_of(case, b))

    return Comparison(
        (TIES, ROUNDING), on_masks(differ), on_masks(mass_between), MEASURES, on_masks(measure)
    )


def differ(case: KeepMaskCase, first: Mask | None, second: Mask | None) -> Fault | None:
    """How two right masks differ: in the choice among tied tokens, or by rounding."""
    if first is None or second is None:
        return None
    found = None
    for row in np.flatnonzero((first != second).any(axis=1)):
        values, masks = case.logits.array[row], (first[row], second[row])
        kept = side_by_side("first keeps", masks[0], "second keeps", masks[1])
        where = f"In row {row}, they" if case.rows > 1 else "They"
        if np.array_equal(np.sort(values[masks[0]]), np.sort(values[masks[1]])):
            return Fault("", f"{where} keep different members of a tie.", (kept,), TIES.name)
        sentence = f"{where} both cut within rounding of the exact cut."
        found = found or Fault("", sentence, (kept,), ROUNDING.name)
    return found


def mass_between(case: KeepMaskCase, first: Mask | None, second: Mask | None) -> float | None:
    """The probability of the first row's tokens that one mask keeps and the other drops."""
    if first is None or second is None:
        return 1.0
    if np.array_equal(first, second):
        return None
    weights = _weights(case, case.logits.array[0])
    return float(weights[first[0] != second[0]].sum() / weights.sum())


def measure(case: KeepMaskCase, first: Mask | None, second: Mask | None) -> Readings:
    """The exact chance that a token drawn from the first row under one mask is not in the other."""
    if first is None or second is None:
        return {}

    def lost(sampler: Mask, scorer: Mask) -> float:
        logits = case.logits.array[0, sampler]
        if not np.isfinite(logits).any():
            return 1.0
        weights = _weights(case, logits)
        if not case.at("temperature", 0):  # A greedy row samples only its maximum.
            weights = np.floor(weights)
        return float(weights[~scorer[sampler]].sum() / weights.sum())

    return {"lost": [lost(second[0], first[0])], "lost-reverse": [lost(first[0], second[0])]}


def _weights(case: KeepMaskCase, logits: NDArray[np.float32]) -> NDArray[np.float64]:
    values = logits.astype(np.float64)
    return np.asarray(np.exp((values - values.max()) / (case.at("temperature", 0) or 1.0)))
