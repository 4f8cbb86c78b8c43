"""`placeholder`: one side holds 0 where it had no log-prob, and the mask counts those tokens."""

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.causes import rounding, statistics
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.causes.statistics import CERTAIN, Odds

_NOT_KEPT_ALONE = -1.5
"""Top-p gives true zeros, but hardly to a token that the other side finds less likely than this."""
_NOT_GREEDY = -5.0
"""Greedy decoding gives true zeros too, but the likeliest token is never as unlikely as this."""


def placeholder(batch: Batch) -> Diagnosis | None:
    for side in Side:
        zero, other = batch.side(side) > CERTAIN, batch.side(side.other)
        false_zero = zero & batch.finite & (other < _NOT_KEPT_ALONE)
        if not false_zero.any():
            continue
        rows_are_whole = not np.isin(batch.row[~zero], batch.row[false_zero]).any()
        if rows_are_whole and other[false_zero].min() > _NOT_GREEDY:
            continue
        if not _rest_is_rounding(batch.only(~zero)):
            continue
        first = int(false_zero.argmax())
        evidence = [
            f"The {side.value} holds exactly 0, which is probability 1, for {zero.sum():,} of "
            f"{len(zero):,} tokens. At {false_zero.sum():,} of them {side.other} is below "
            f"{_NOT_KEPT_ALONE:g}, the first being at {batch.place(first)}."
        ]
        if not zero.all():
            evidence.append("The other tokens differ only by rounding.")
        fix = (
            "Leave tokens that were not sampled out of the mask: padding, the prompt, a tool's "
            f"output, an added end token. If they were sampled, find why {side} gave no log-prob; "
            "speculative decoding is a known reason."
        )
        return Diagnosis(Cause.PLACEHOLDER, tuple(evidence), fix)
    return None


def _rest_is_rounding(rest: Batch) -> bool:
    index = statistics.sample(rest)
    return bool(rest.finite.all()) and not any(
        rounding.objections(rest, index, Odds.of(rest, index))
    )
