"""Reads a mask out of each form of answer."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.numbers import number
from maskcheck.contracts.masks.axes import ANSWER, Answers
from maskcheck.contracts.masks.case import PARAMETERS, KeepMaskCase, Mask
from maskcheck.kit import Scope
from maskcheck.oracle.keep_mask import PRECISIONS

Values = NDArray[Any]


def form_shown(values: Values) -> Answers | None:
    """The form of an answer to negative logits that lie close together, some of them dropped."""
    totals, only_0_and_1 = values.sum(-1, np.float64), np.isin(values, (0, 1)).all()
    # A lone 1 in each row might as well be a probability.
    if values.dtype.kind != "f" or (only_0_and_1 and totals.max() > 1):
        return Answers.MASK if only_0_and_1 else None
    if np.isneginf(values).any():
        return Answers.LOGITS
    if values.min() < values.max() - 50:
        return Answers.FILLED
    # The margin is for a sum of values in bfloat16.
    if values.min() >= 0 and values.max() > 0 and totals.max() < 1.02:
        return Answers.PROBABILITIES if totals.min() > 0.98 else Answers.UNNORMALISED
    return None


def form_to_read(values: Values, scope: Scope) -> Answers:
    return ANSWER.settled(scope) or (Answers.LOGITS if values.dtype.kind == "f" else Answers.MASK)


def precision_of(dtype: object) -> str:
    """Of a torch dtype. Every value is read as float32, so that stands for the wider ones."""
    name = str(dtype).removeprefix("torch.")
    return name if name in PRECISIONS else "float32"


def why_unreadable(values: Values, form: Answers) -> str:
    """Completes "It returned". Empty if the values are of the form."""
    if values.dtype.kind != "f" and form is not Answers.MASK:
        return f"{values.dtype} values, but its answers are {form.words}" if values.size else ""
    wrong = np.isnan(values)
    if wrong.any():
        row, token = np.argwhere(wrong)[0]
        return f"NaN for token {token} of row {row}"
    if form is Answers.MASK and values.dtype != bool:
        wrong = (values != 0) & (values != 1)
    elif form.are_probabilities:
        wrong = (values < 0) | (values == math.inf)
    if wrong.any():
        row, token = np.argwhere(wrong)[0]
        value = number(float(values[row, token]))
        return f"{value} for token {token} of row {row}, but its answers are {form.words}"
    return ""


def kept_in(values: Values, form: Answers, case: KeepMaskCase, first_column: int = 0) -> Mask:
    """`values` may be one shard, which starts at `first_column` and may end in padding."""
    if form is Answers.LOGITS:
        return values > -math.inf
    if form is not Answers.FILLED:
        return values > 0
    floors = _floors(case)
    # A token with no logit of its own, at -inf or in the padding, is held against the top one.
    own = np.broadcast_to(floors.max(axis=1, keepdims=True), values.shape).copy()
    shard = floors[:, first_column : first_column + values.shape[1]]
    np.copyto(own[:, : shard.shape[1]], shard, where=shard > -math.inf)
    return values >= own


def _floors(case: KeepMaskCase) -> Values:
    """The least that a kept token may come back as: scaled or not, and normalised or not."""
    logits = case.logits.array.astype(np.float64)
    lowest = np.minimum(logits, logits - logits.max(axis=1, keepdims=True))
    # The margin is for rounding in bfloat16, and for the log of the number of tokens.
    floors: Values = 1.05 * lowest / np.minimum(case.scales, 1) - 20
    return floors


def changed_parameter(case: KeepMaskCase, passed: Mapping[str, Any]) -> str:
    """The first parameter whose tensor no longer holds what the case put in it."""
    for name in PARAMETERS:
        given = case.given(name)
        if isinstance(given, tuple) and given != tuple(passed[name].flatten().tolist()):
            return name
    return ""
