"""Tells what people save by mistake from logits. Each function gives the cause, or None."""

import numpy as np
from numpy.typing import NDArray

_SMALL_VOCABULARY, _REAL_VOCABULARY = 1000, 30_000
"""Toy and byte-level models have fewer tokens than the first. Most others have the second."""
_ENOUGH_VALUES = 16
"""Fewer, as in a row that was typed in, may lie in any range by chance."""
_ENOUGH_FOR_A_TAIL = 256
"""Of fewer, the median may lie far below the mean by chance."""
_ROUNDING = 0.05
"""How far from 1 the probabilities of a row may sum, in bfloat16."""
_FILL = -100.0
"""A log-prob this low is padding."""
_SAVE_LOGITS = "Save the model's logits, as [..., vocab]"


def wrong_shape(shape: tuple[int, ...]) -> str | None:
    *leading, width = shape
    if width == 1:
        return f"a tensor of shape {list(shape)} has one value in each row. {_SAVE_LOGITS}"
    positions = leading[-1] if len(leading) > 1 else 0
    otherwise = f"or, if the vocabulary really is {width}, with .reshape(-1, 1, {width})"
    # A small vocabulary may well have more positions than tokens, but seldom by so much.
    far_more = positions >= max(_SMALL_VOCABULARY, 32 * width)
    if far_more or width < _REAL_VOCABULARY <= positions:
        return (
            f"its shape {list(shape)} looks like [batch, vocab, sequence]. Save it with "
            f".transpose(-1, -2) {otherwise}"
        )
    # Sequences of one position are how a file says that its last dimension is the vocabulary.
    if positions != 1 and width < _REAL_VOCABULARY <= max(leading, default=0):
        return (
            f"its shape {list(shape)} does not have its vocabulary last, it seems. Save it with "
            f".movedim({leading.index(max(leading))}, -1) {otherwise}"
        )
    return None


def wrong_values(rows: NDArray[np.float32]) -> str | None:
    """`rows` is a sample of the rows that are not padding."""
    is_telling = rows.size >= _ENOUGH_VALUES
    if ((rows >= 0) & (rows <= 1)).all() and (is_telling or _sum_to_one(rows)):
        return f"its values lie between 0 and 1, as probabilities do. {_SAVE_LOGITS}"
    if is_telling and _are_chosen_log_probs(_without_trailing_ones(rows)):
        return (
            "it seems to hold the log-probs of chosen tokens, as [batch, sequence]: no value is "
            f"above 0, and yet a row's probabilities do not sum to 1. {_SAVE_LOGITS}"
        )
    if _are_positive_with_a_long_tail(rows):
        return (
            "no value is below 0 and most are small, as with the losses or entropies of "
            f"[batch, sequence]. {_SAVE_LOGITS}"
        )
    return None


def _without_trailing_ones(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Some trainers pad log-probs with 1, which no log-prob can be."""
    is_trailing = np.logical_and.accumulate(rows[:, ::-1] == 1, axis=1)[:, ::-1]
    if is_trailing.sum(axis=1).max() < 2:  # A single 1 may be the top logit of a typed row.
        return rows
    return np.where(is_trailing, np.float32(_FILL), rows)


def _are_positive_with_a_long_tail(rows: NDArray[np.float32]) -> bool:
    """Logits may be all positive too, but then their median is about their mean."""
    positive = rows[rows > 0]
    if (rows < 0).any() or positive.size < _ENOUGH_FOR_A_TAIL:
        return False
    # An exponential tail has a median of 0.69 of its mean.
    return bool(np.median(positive) < 0.75 * positive.mean(dtype=np.float64))


def _sum_to_one(probabilities: NDArray[np.float32]) -> bool:
    return bool((np.abs(probabilities.sum(axis=1) - 1) <= _ROUNDING).all())


def _are_chosen_log_probs(rows: NDArray[np.float32]) -> bool:
    """Logits may be all negative too: GPT-2's, a log-softmax, or a row less its maximum."""
    unfilled = rows[rows > _FILL]
    if not unfilled.size or unfilled.max() > 1e-3:  # A log-prob may be rounded to just above 0.
        return False
    probabilities, zeros = np.exp(rows), (rows == 0).sum(axis=1)
    less_their_maximum = zeros.all() and np.median(zeros) == 1
    if less_their_maximum or _sum_to_one(probabilities):
        return False
    # Most chosen tokens are likely ones, and most tokens of a vocabulary are not.
    too_much_mass = np.median(np.nansum(probabilities, axis=1)) > 1 + _ROUNDING
    if too_much_mass and np.exp(unfilled).mean() > 0.02:
        return True
    # Even an untrained model gives a token about -log(vocab), which is above -15.
    is_short_and_unmasked = rows.shape[1] < _SMALL_VOCABULARY and np.isfinite(rows).all()
    return bool(is_short_and_unmasked and np.median(unfilled) > -15)
