"""The known faults of vLLM's Triton top-k/top-p kernel, each told by its cause and its effect.

The kernel searches for a pivot between a row's lowest and highest value, for at most 18 rounds,
and keeps what lies strictly above it.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from maskcheck.engines._offset_symptoms import explained_by_a_wrapped_offset
from maskcheck.engines.vllm.routes import is_split_on_cuda
from maskcheck.kit import Fault, Symptom
from maskcheck.oracle import keep_mask as oracle
from maskcheck.oracle.keep_mask import Ranking
from maskcheck.strategies import BitmaskApplyCase, KeepMaskCase

_ROUNDS, _SAMPLE = 18, 8192
_SPLIT_STEPS = 9**5  # Five rounds of eight pivots.
_SPLIT_SPREAD = -math.log(1e-30)  # Its search starts no lower than this probability.
_EXP_LIMIT = 87  # exp(-87) is about the smallest normal float32.
_UNIT = oracle.PRECISIONS["float32"].unit
_SPLIT = oracle.Conventions(order="min-p-first", top_k_ties="split", greedy="filtered")


@dataclass(frozen=True)
class _Row:
    """A row as the kernel gets it: scaled, and after min-p."""

    values: Any
    ranked: Ranking
    params: oracle.Params
    kept: int

    @property
    def candidates(self) -> int:
        """The number of tokens that top-k should hand to top-p."""
        return min(self.ranked.count, self.params.top_k or self.ranked.count)

    @property
    def uses_top_k(self) -> bool:
        return self.candidates < self.ranked.count

    @property
    def uses_top_p(self) -> bool:
        return (self.params.top_p or 1) < 1

    @functools.cached_property
    def cuts(self) -> set[int]:
        return oracle.right_cuts(self.ranked, self.params, _SPLIT)

    def above(self, rank: int) -> int:
        """The number of tokens strictly above the one at this rank, from 1."""
        return self.ranked.logits.index(self.ranked.logits[rank - 1])


@functools.lru_cache(maxsize=1)
def _row(case: KeepMaskCase, index: int, kept: int) -> _Row:
    params = case.params(index)
    values = case.logits.array[index] / np.float32(params.temperature or 1)
    if params.min_p:
        values = np.where(values < values.max() + np.log(np.float32(params.min_p)), -np.inf, values)
    ranked = Ranking(values.tolist(), 1.0, oracle.PRECISIONS["float32"])
    return _Row(values, ranked, replace(params, temperature=1.0, min_p=None), kept)


def _symptom(holds: Callable[[_Row], bool]) -> Symptom:
    def symptom(case: KeepMaskCase, answer: Any, fault: Fault) -> bool:
        if answer is None or fault.row is None:
            return False
        return holds(_row(case, fault.row, int(answer.kept[fault.row].sum())))

    return symptom


def _top_p_drops_lowest(row: _Row) -> bool:
    """The pivot never goes below the lowest candidate, so that one and its ties are lost."""
    return row.uses_top_p and 0 < row.kept == row.above(row.candidates) < min(row.cuts)


def _top_k_drops_lowest(row: _Row) -> bool:
    """The same, when the k-th token ties with the row's lowest."""
    left = row.above(row.ranked.count)
    if not (row.uses_top_k and 0 < left < row.candidates):
        return False
    return 0 < row.kept <= left if row.uses_top_p else row.kept == left


def _top_p_exp_range(row: _Row) -> bool:
    """Softmax is shifted by a guess at the maximum, and exp leaves float32's normal range."""
    if not row.uses_top_p or row.uses_top_k:
        return False
    sample = row.values[:_SAMPLE][np.isfinite(row.values[:_SAMPLE])].astype(np.float64)
    guess = sample.mean() + 10 * sample.std() if sample.size else 0.0
    top, last_needed = row.ranked.logits[0], row.ranked.logits[min(row.cuts) - 1]
    return top - guess > _EXP_LIMIT or guess - last_needed > _EXP_LIMIT


def _top_p_keeps_none(row: _Row) -> bool:
    """Taking a tiny p from the top group's mass changes nothing, so the whole group is surplus."""
    return row.kept == 0 and (row.params.top_p or 1) < 4 * _UNIT


def _flat_row_keeps_all(row: _Row) -> bool:
    """No pivot lies below the highest value, and the kernel then skips masking."""
    return row.kept == row.ranked.count and row.above(row.ranked.count) == 0


def _near_tie_keeps_all(row: _Row) -> bool:
    """The pivot between the two highest values rounds up to the highest, with the same effect."""
    top, tied = row.ranked.logits[0], row.ranked.tie_end(1)
    if not (row.uses_top_p and tied < row.kept == row.ranked.count):
        return False
    return top - row.ranked.logits[tied] <= 16 * _UNIT * max(1.0, abs(top))


def _split_keeps_lowest_tie(row: _Row) -> bool:
    """The split pipeline drops nothing when the cut falls among the row's lowest, tied tokens."""
    return row.kept == row.ranked.count and max(row.cuts) > row.above(row.ranked.count)


def _split_unresolved(row: _Row) -> bool:
    """The split pipeline's pivots are evenly spaced over the row's logits, and it keeps the whole
    step in which the cut falls."""
    logits, most = row.ranked.logits, max(row.cuts)
    if not most < row.kept <= row.ranked.count:
        return False
    step = min(logits[0] - logits[-1], _SPLIT_SPREAD) / _SPLIT_STEPS
    return 0 < logits[most - 1] - logits[row.kept - 1] <= step


def _top_p_keeps_ties(row: _Row) -> bool:
    """Ties are matched to a logit that went through exp and log, so they are not always split."""
    return row.uses_top_p and row.kept in {row.ranked.tie_end(cut) for cut in row.cuts}


def _top_p_unresolved(row: _Row) -> bool:
    """The rounds run out: the wrong tokens are nearer the cut than the search can tell apart."""
    if not row.uses_top_p or not 0 < row.kept <= row.ranked.count:
        return False
    right = min(row.cuts, key=lambda cut: abs(cut - row.kept))
    # The tokens in dispute, and their neighbour across the right cut.
    first, last = (right - 1, row.kept - 1) if right < row.kept else (row.kept, right)
    logits = [*row.ranked.logits, -math.inf]
    high, low = (math.exp(row.ranked.exponent(logits[rank])) for rank in (first, last))
    return high - low < 2.0 ** (1 - _ROUNDS)


def _on_cuda(symptom: Symptom, *, split: bool) -> Symptom:
    """A fault of one route excuses no row that CUDA sends the other way."""

    def routed(case: KeepMaskCase, answer: Any, fault: Fault) -> bool:
        on_route = fault.row is not None and is_split_on_cuda(case, fault.row) == split
        return on_route and symptom(case, answer, fault)

    return routed


def _offset_wraps(case: BitmaskApplyCase, answer: Any, fault: Fault) -> bool:
    if answer is None or answer.bitmask_strays:
        return False
    stride = case.logits.width + case.logits.gap
    return explained_by_a_wrapped_offset(fault, len(case.bitmask), stride)


def _filters_offset_wraps(case: KeepMaskCase, answer: Any, fault: Fault) -> bool:
    stride = case.logits.width + case.logits.gap
    return answer is not None and explained_by_a_wrapped_offset(fault, case.rows, stride)


_OF_THE_KERNEL = {
    "vllm-top-p-keeps-none": _symptom(_top_p_keeps_none),
    "vllm-top-p-exp-range": _symptom(_top_p_exp_range),
    "vllm-flat-row-keeps-all": _symptom(_flat_row_keeps_all),
    "vllm-top-k-drops-lowest": _symptom(_top_k_drops_lowest),
    "vllm-top-p-drops-lowest": _symptom(_top_p_drops_lowest),
    "vllm-near-tie-keeps-all": _symptom(_near_tie_keeps_all),
    "vllm-top-p-keeps-ties": _symptom(_top_p_keeps_ties),
}
_OF_THE_SPLIT = {
    "vllm-split-unresolved": _symptom(_split_unresolved),
    "vllm-split-keeps-lowest-tie": _symptom(_split_keeps_lowest_tie),
}

SYMPTOMS = {
    **_OF_THE_KERNEL,
    **_OF_THE_SPLIT,
    **{f"{name}-on-cuda": _on_cuda(one, split=False) for name, one in _OF_THE_KERNEL.items()},
    **{f"{name}-on-cuda": _on_cuda(one, split=True) for name, one in _OF_THE_SPLIT.items()},
    "vllm-top-p-unresolved": _symptom(_top_p_unresolved),  # Both routes have it.
    "vllm-filter-offset-wraps": _filters_offset_wraps,
    "vllm-bitmask-offset-wraps": _offset_wraps,
}
