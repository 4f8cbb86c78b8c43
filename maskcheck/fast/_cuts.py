"""The mask by selection: each filter becomes a cut, and the tokens above the cuts are kept."""

import dataclasses
import operator

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import blocks, column, compare, flag_from, positions, subset
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._select import Cut, Measure, at_least, find_cut, narrow_roughly

WORTH_A_ROUGH_ROUND = 1 << 19
"""With fewer logits, finding each cut twice costs more than rough weights save."""
_REACH = 16
"""In temperatures. Tokens this far below the top seldom hold a top-p cut."""


def _top_k_cut(x: torch.Tensor, filters: Filters, ranks: Ranks) -> Cut:
    lowest = column(np.full(1, _mass.LOWEST, np.float32), x)
    count = Measure(
        lambda block, _: compare(operator.ge, block, lowest).long(),
        lambda total: np.minimum(total, filters.top_k),
        reach=32,
    )
    return find_cut(x, count, ranks)


def _by_mass(x: torch.Tensor, top: Array, filters: Filters) -> Measure:
    tops, slope = column(top, x), column(_mass.slopes(filters), x)
    return Measure(
        lambda block, rows: _mass.weights(block, tops[rows], slope[rows], filters.vocab),
        lambda total: _mass.needed(total, filters.top_p),
        reach=_REACH * filters.temperature,
    )


def _rough_cut(
    x: torch.Tensor, top: Array, filters: Filters, ranks: Ranks
) -> tuple[Cut, Array] | None:
    """The top-p cut with exact weights only in its own bucket, and the rows where that is sure."""
    tops, slope, p = column(top, x), column(_mass.slopes(filters), x), filters.top_p
    narrowed = narrow_roughly(
        x,
        top,
        _REACH * filters.temperature,
        lambda block, rows: _mass.rough_weights(block, tops[rows], slope[rows]),
        p,
    )
    if narrowed is None:
        return None
    bucket, above, below = narrowed
    unit, sure = 2.0 ** _mass.weight_bits(filters.vocab), np.ones(len(x), bool)
    # The bucket owes p of its own weight and of all below, less what those above have to spare.
    owed, spare = p * below * unit, (1 - p) * above * unit
    # Weights are rounded down, and a total of up to 2**62 is rounded to float64.
    doubt = (owed + spare) * _mass.ROUGH_ERROR + filters.vocab + 4096

    def cut(error: Array) -> Cut:
        def needed(total: Array) -> Array:
            need: Array = np.ceil(p * total + owed - spare + error).astype(np.int64)
            sure[(need < 1) | (need > total)] = False
            return np.clip(need, 1, total)

        measure = dataclasses.replace(_by_mass(x, top, filters), needed=needed)
        return find_cut(bucket, measure, ranks)

    with np.errstate(divide="ignore"):  # A bucket may weigh nothing, and is then not sure.
        least, most = cut(-doubt), cut(doubt)
    return most, sure & (least.value == most.value) & (least.dropped == most.dropped)


def _top_p_cut(x: torch.Tensor, top: Array, filters: Filters, ranks: Ranks) -> Cut:
    worth_it = x.is_cpu and ranks.size == 1 and x.numel() >= WORTH_A_ROUGH_ROUND
    rough = _rough_cut(x, top, filters, ranks) if worth_it else None
    if rough is None:
        return find_cut(x, _by_mass(x, top, filters), ranks)
    cut, sure = rough
    if (rows := ~sure).any():
        exact = find_cut(subset(x, rows), _by_mass(x, top[rows], filters[rows]), ranks)
        cut.value[rows], cut.dropped[rows] = exact.value, exact.dropped
    return cut


def _keep_above(x: torch.Tensor, cut: Cut, keep: torch.Tensor) -> None:
    floor = column(cut.value, x)
    flag_from(x, floor, keep)
    for rows in blocks(x):
        if cut.dropped[rows].any():
            found, counts = positions(compare(operator.eq, x[rows].float(), floor[rows]))
            ties = zip(found.split_with_sizes(counts), cut.dropped[rows].tolist(), strict=True)
            keep[rows].view(-1).index_fill_(0, torch.cat([ids[:n] for ids, n in ties]), False)


def keep_selected(
    x: torch.Tensor, top: Array, kth: Array, filters: Filters, ranks: Ranks, out: torch.Tensor
) -> None:
    """Writes the mask of rows that no list settles. `kth` is -inf where it is not known."""
    floor, dropped = np.maximum(kth, _mass.LOWEST), np.zeros(len(x), np.int64)
    by_count, by_mass = (top > -np.inf) & [filters.top_k > 0, filters.top_p < 1]
    if (rows := by_count & (kth == -np.inf)).any():
        floor[rows] = _top_k_cut(subset(x, rows), filters[rows], ranks).value
    for after_top_k in (False, True):
        if (rows := by_mass & (by_count == after_top_k)).any():
            left = at_least(subset(x, rows), floor[rows]) if after_top_k else subset(x, rows)
            cut = _top_p_cut(left, top[rows], filters[rows], ranks)
            floor[rows], dropped[rows] = cut.value, cut.dropped
    least = _mass.min_p_floor(top, filters)
    _keep_above(x, Cut(np.maximum(floor, least), dropped * (floor >= least)), out)
