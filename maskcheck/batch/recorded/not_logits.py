"""Tells what people save by mistake from logits. Each function gives the cause, or None."""

import numpy as np
from numpy.typing import NDArray

_SMALL_VOCABULARY, _REAL_VOCABULARY = 1000, 30_000
"""Toy and byte-level models have fewer tokens than the first. Most others have the second."""
_ENOUGH_VALUES = 16
"""Fewer, as in a row that was typed in, may lie in any range by chance."""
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
    # A small vocabulary may well have more positions than tokens, but seldom by so much.
    far_more = positions >= max(_SMALL_VOCABULARY, 32 * width)
    if far_more or width < _REAL_VOCABULARY <= positions:
        return (
            f"its shape {list(shape)} looks like [batch, vocab, sequence]. Save it with "
            f".transpose(-1, -2) or, if the vocabulary really is {width}, with .flatten(0, -2)"
        )
    return None


def wrong_values(rows: NDArray[np.float32]) -> str | None:
    """`rows` is a sample of the rows that are not padding."""
    is_telling = rows.size >= _ENOUGH_VALUES
    if ((rows >= 0) & (rows <= 1)).all() and (is_telling or _sum_to_one(rows)):
        return f"its values lie between 0 and 1, as probabilities do. {_SAVE_LOGITS}"
    if is_telling and _are_chosen_log_probs(rows):
        return (
            "it seems to hold the log-probs of chosen tokens, as [batch, sequence]: no value is "
            f"above 0, and yet a row's probabilities do not sum to 1. {_SAVE_LOGITS}"
        )
    return None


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
