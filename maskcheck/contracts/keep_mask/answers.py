"""Reads a mask out of each form of answer, and judges what that form says beyond the mask."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import number
from maskcheck.contracts._forms import form_of
from maskcheck.contracts.keep_mask.rows import Mask, judge_rows, rankings
from maskcheck.kit import AUTO, Fault, Judgement, Option, Scope
from maskcheck.oracle import keep_mask as oracle
from maskcheck.oracle.keep_mask import Conventions, Ranking

Values = NDArray[Any]

FORMS = {
    "mask": "a mask of 0 and 1",
    "logits": "logits with -inf at dropped tokens",
    "filled": "logits, and a low finite value for dropped tokens",
    "probabilities": "probabilities",
    "unnormalised": "probabilities that are not renormalised",
}
OPTION = Option((AUTO, *FORMS), "; ".join(f"{name}: {words}" for name, words in FORMS.items()))
WITH_VALUES = ("filled", "probabilities", "unnormalised")
"""The forms whose values are judged too."""
VALUES = "values"
"""The kind of `output` fault that this gives."""

_OUT_OF_REACH = 104.0
"""A logit this far below the top has probability 0 in float32."""
_ABOVE_ANY_FILL = -9000.0


def form_shown(values: Values) -> str | None:
    """The form of an answer to negative logits that lie close together, some of them dropped."""
    if values.dtype.kind != "f" or (np.isin(values, (0, 1)).all() and values.sum(-1).max() > 1):
        return "mask" if np.isin(values, (0, 1)).all() else None
    if np.isneginf(values).any():
        return "logits"
    if values.min() < values.max() - 50:
        return "filled"
    if values.min() >= 0 and values.max() > 0 and values.sum(-1).max() < 1.02:
        return "probabilities" if values.sum(-1).min() > 0.98 else "unnormalised"
    return None


def form_to_read(values: Values, scope: Scope) -> str:
    form = form_of(scope, "answer")
    if form != AUTO:
        return form
    return "logits" if values.dtype.kind == "f" else "mask"


def precision_of(dtype: object) -> str:
    """Of a torch dtype. Every value is read as float32, so that stands for the wider ones."""
    name = str(dtype).removeprefix("torch.")
    return name if name in oracle.PRECISIONS else "float32"


def why_unreadable(values: Values, form: str) -> str:
    """Completes "It returned". Empty if the values are of the form."""
    if values.dtype.kind != "f" and form != "mask":
        return f"{values.dtype} values, but its answers are {FORMS[form]}" if values.size else ""
    wrong = np.isnan(values)
    if wrong.any():
        row, token = np.argwhere(wrong)[0]
        return f"NaN for token {token} of row {row}"
    if form == "mask" and values.dtype != bool:
        wrong = (values != 0) & (values != 1)
    elif form in ("probabilities", "unnormalised"):
        wrong = (values < 0) | (values == math.inf)
    if wrong.any():
        row, token = np.argwhere(wrong)[0]
        value = number(float(values[row, token]))
        return f"{value} for token {token} of row {row}, but its answers are {FORMS[form]}"
    return ""


def kept_in(values: Values, form: str, case: KeepMaskCase, first_column: int = 0) -> Mask:
    """`values` may be one shard, which starts at `first_column` and may end in padding."""
    if form == "logits":
        return values > -math.inf
    if form != "filled":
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
    scales = np.array([case.at("temperature", row) or 1.0 for row in range(case.rows)])
    lowest = np.minimum(logits, logits - logits.max(axis=1, keepdims=True))
    lowest = lowest / np.minimum(scales, 1).reshape(-1, 1)
    # The margin is for rounding in bfloat16, and for the log of the number of tokens.
    floors: Values = 1.05 * lowest - 20
    return floors


def judge_answer(
    case: KeepMaskCase,
    kept: Mask,
    values: Values | None,
    dtype: str,
    rows: Sequence[int],
    scope: Scope,
    under: Mapping[str, str],
) -> Judgement:
    """`values` are those of an answer in one of `WITH_VALUES`, and `dtype` is theirs."""
    if values is not None:
        yield from _value_faults(case, values, dtype, kept, rows, scope)
        kept = _settle_unseen(case, values, dtype, kept, rows, scope, under)
    yield from judge_rows(case, kept, rows, scope, under)


def _settle_unseen(
    case: KeepMaskCase,
    values: Values,
    dtype: str,
    kept: Mask,
    rows: Sequence[int],
    scope: Scope,
    under: Mapping[str, str],
) -> Mask:
    """A token whose probability is 0 in any case looks the same kept or dropped. So those, and
    no others, are taken to be whatever makes the row right."""
    form, ranked = form_of(scope, "answer"), rankings(case, scope)
    conventions = Conventions(**{key.replace("-", "_"): value for key, value in under.items()})
    settled = kept.copy()
    for row in rows:
        logits = case.logits.array[row]
        if form == "filled":
            unseen = _unseen_fills(logits, values[row], kept[row], ranked[row], case.logits.dtype)
        else:
            unseen = ~kept[row] & _may_underflow(logits, ranked[row], dtype)
        seen = settled[row] = kept[row] & ~unseen
        unseen &= logits > -math.inf
        if not unseen.any():
            continue
        settled[row] = seen | (unseen & (logits > logits[seen].min(initial=math.inf)))
        count = int(settled[row].sum())
        cuts = oracle.right_cuts(ranked[row], case.params(row), conventions)
        enough = min((cut for cut in cuts if cut >= count), default=count)
        if case.at("top_p", row) == 1:  # There the longest cut is the right one without rounding.
            enough = max(count, *cuts)
        spare = np.flatnonzero(unseen & ~settled[row])
        best_first = spare[np.argsort(-logits[spare], kind="stable")]
        # None is added past a token that was seen to be dropped.
        best_dropped = logits[~kept[row] & ~unseen].max(initial=-math.inf)
        settled[row, best_first[logits[best_first] >= best_dropped][: enough - count]] = True
    return settled


def _unseen_fills(logits: Values, values: Values, kept: Mask, row: Ranking, dtype: str) -> Mask:
    """The tokens that seem kept, but lie so low that their value may be the fill."""
    if _leaves_no_room(row, dtype):
        return np.ones_like(kept)
    untouched = (values == logits) & (logits > _ABOVE_ANY_FILL)
    unseen: Mask = kept & (values < values.max() - _OUT_OF_REACH) & ~untouched
    return unseen


def _may_underflow(logits: Any, row: Ranking, dtype: str) -> Mask:
    tiny = max(row.precision.tiny, oracle.PRECISIONS[dtype].tiny)
    wide = np.where(logits > -math.inf, logits, row.logits[0]).astype(np.float64)
    return np.asarray(
        _log_weights(wide, row) - _slack(wide, row) < math.log(2 * tiny * row.mass[-1])
    )


def _log_weights(logits: Any, row: Ranking) -> Values:
    return np.asarray(row.exponent(logits))


def _slack(logits: Any, row: Ranking) -> Values:
    return np.asarray(row.slack(logits) + row.slack(row.logits[0]))


def _value_faults(
    case: KeepMaskCase, values: Values, dtype: str, kept: Mask, rows: Iterable[int], scope: Scope
) -> Iterator[Fault]:
    """Whether a sampler that is given these values draws what the mask says, and no more."""
    form, ranked = form_of(scope, "answer"), rankings(case, scope)
    for row in rows:
        logits = case.logits.array[row]
        if not kept[row].any() or (logits[kept[row]] == -math.inf).any():
            continue  # The mask itself is wrong.
        if form == "filled":
            fault = _fill_too_high(values[row], kept[row], ranked[row], case.logits.dtype)
        else:
            is_greedy = case.at("temperature", row) == 0
            fault = _wrong_sum(values[row], kept[row], ranked[row], dtype, form)
            if not fault and not is_greedy:
                fault = _wrong_share(logits, values[row], kept[row], ranked[row], dtype)
        if fault:
            where = f"Row {row}: {fault[0].lower()}{fault[1:]}" if case.rows > 1 else fault
            yield Fault("output", where, kind=VALUES, row=row)
            return


def _fill_too_high(values: Values, kept: Mask, row: Ranking, dtype: str) -> str:
    fills, top = np.where(kept, -math.inf, values), float(values[kept].max())
    token = int(fills.argmax())
    if float(fills[token]) < top - _OUT_OF_REACH or _leaves_no_room(row, dtype):
        return ""
    return (
        f"Token {token} was set to {number(float(fills[token]))} to drop it, but the top token "
        f"is at {number(top)}, so it can still be sampled."
    )


def _leaves_no_room(row: Ranking, dtype: str) -> bool:
    """Whether the dtype has no finite value far below the row's top."""
    top = min(row.logits[0], row.logits[0] / row.temperature)
    return top < -oracle.PRECISIONS[dtype].largest / 2


def _wrong_sum(values: Values, kept: Mask, row: Ranking, dtype: str, form: str) -> str:
    total, stored = float(values.sum(dtype=np.float64)), oracle.PRECISIONS[dtype]
    allowed = 2 * row.band(row.count) + 4 * stored.unit + row.count * stored.tiny
    if total > 1 + allowed or (form == "probabilities" and total < 1 - allowed):
        return f"The probabilities add up to {total:.7g}, not 1."
    return ""


def _wrong_share(logits: Values, values: Values, kept: Mask, row: Ranking, dtype: str) -> str:
    """Each kept token is held against the best one, so the error of the sum plays no part."""
    tokens, stored = np.flatnonzero(kept), oracle.PRECISIONS[dtype]
    wide, given = logits[tokens].astype(np.float64), values[tokens].astype(np.float64)
    best = int(wide.argmax())
    log_ratios = _log_weights(wide, row) - _log_weights(wide, row)[best]
    slack = np.minimum(_slack(wide, row) + 6 * (stored.unit + row.precision.unit), 100)
    tiny = 2 * max(stored.tiny, row.precision.tiny) * max(1, row.mass[-1] * given[best])
    low, high = (given[best] * np.exp(log_ratios + sign * slack) for sign in (-1, 1))
    wrong = (given < low - tiny) | (given > high + tiny)
    if not wrong.any():
        return ""
    at = int(wrong.argmax())
    return (
        f"Token {tokens[at]} is given {given[at] / given[best]:.7g} times the probability of token "
        f"{tokens[best]}, but their logits make that {math.exp(log_ratios[at]):.7g}."
    )
