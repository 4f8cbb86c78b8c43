"""Judges what an answer of logits or probabilities says beyond its mask."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from maskcheck.batch.numbers import number
from maskcheck.contracts.masks.axes import ANSWER, WRONG_VALUES, Answers
from maskcheck.contracts.masks.call.reading import Values
from maskcheck.contracts.masks.case import KeepMaskCase, Mask
from maskcheck.contracts.masks.conventions import for_oracle
from maskcheck.contracts.masks.judge.rows import judge_rows, rankings
from maskcheck.kit import Fault, Judgement, Scope
from maskcheck.oracle import keep_mask as oracle
from maskcheck.oracle.keep_mask import Ranking

_OUT_OF_REACH = 104.0
"""A logit this far below the top has probability 0 in float32."""
_ABOVE_ANY_FILL = -9000.0


def judge_answer(
    case: KeepMaskCase,
    kept: Mask,
    values: Values | None,
    dtype: str,
    rows: Sequence[int],
    scope: Scope,
    under: Mapping[str, str],
) -> Judgement:
    """`values` are given if they say more than the mask does, and `dtype` is theirs."""
    if values is not None:
        yield from _value_faults(case, values, dtype, kept, rows, scope)
        kept = _settle_unseen(case, values, dtype, kept, rows, scope, under)
    yield from judge_rows(case, kept, rows, scope, under)


def without_filled_padding(kept: Mask, values: Values, real: int, dtype: str) -> Mask:
    """At a low temperature a fill may lie above a scaled logit, and so seem kept. In the padding
    it is dropped if it is out of the top token's reach, or as low as the dtype has room for."""
    top = values[:, :real].max(axis=1, keepdims=True).astype(np.float64)
    too_low = np.maximum(top - _OUT_OF_REACH, -oracle.PRECISIONS[dtype].largest / 2)
    settled = kept.copy()
    settled[:, real:] &= values[:, real:] >= too_low
    return settled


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
    form, ranked = ANSWER.settled(scope), rankings(case, scope)
    conventions = for_oracle(under)
    settled = kept.copy()
    for row in rows:
        logits = case.logits.array[row]
        if form is Answers.FILLED:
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
    form, ranked = ANSWER.settled(scope), rankings(case, scope)
    for row in rows:
        logits = case.logits.array[row]
        if not kept[row].any() or (logits[kept[row]] == -math.inf).any():
            continue  # The mask itself is wrong.
        if form is Answers.FILLED:
            fault = _fill_too_high(values[row], kept[row], ranked[row], case.logits.dtype)
        else:
            is_greedy = case.at("temperature", row) == 0
            fault = _wrong_sum(values[row], kept[row], ranked[row], dtype, form)
            if not fault and not is_greedy:
                fault = _wrong_share(logits, values[row], kept[row], ranked[row], dtype)
        if fault:
            where = f"Row {row}: {fault[0].lower()}{fault[1:]}" if case.rows > 1 else fault
            yield Fault("output", where, kind=WRONG_VALUES, row=row)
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


def _wrong_sum(values: Values, kept: Mask, row: Ranking, dtype: str, form: Answers | None) -> str:
    total, stored = float(values.sum(dtype=np.float64)), oracle.PRECISIONS[dtype]
    allowed = 2 * row.band(row.count) + 4 * stored.unit + row.count * stored.tiny
    if total > 1 + allowed or (form is Answers.PROBABILITIES and total < 1 - allowed):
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
