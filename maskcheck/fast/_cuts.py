"""The mask by selection: each filter becomes a cut, and the tokens above the cuts are kept."""

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import BUCKETS, Cut, Measure, Passes
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._select import find_cut
from maskcheck.fast._tensors import subset


def _scales(top: Array, bottom: Array, temperature: Array) -> Array:
    """Buckets for each unit of a logit, so that they span the likely places of the cut."""
    reach = _mass.REACH * temperature
    spread = _mass.SPREADS * (top.astype(np.float64) - bottom)
    reach = np.where(spread > 0, np.minimum(reach, spread), reach).clip(1e-30, 1e30)
    scales: Array = (BUCKETS / reach).astype(np.float32)
    return scales


def selected_cut(
    x: torch.Tensor,
    top: Array,
    bottom: Array,
    kth: Array,
    filters: Filters,
    ranks: Ranks,
    passes: Passes,
) -> Cut:
    """The cut of rows that no list settles.

    `top` and `bottom` are the highest and lowest block maxima. `kth` is -inf where it is not known.
    """
    floor, dropped = np.maximum(kth, _mass.LOWEST), np.zeros(len(x), np.int64)
    if (rows := (top > -np.inf) & (filters.top_k > 0) & (kth == -np.inf)).any():
        top_k = filters.top_k[rows]
        scale = _scales(top[rows], bottom[rows], np.ones(len(top_k)))
        by_count = Measure(filters.vocab, top[rows], floor[rows], scale, None)
        cut = find_cut(subset(x, rows), by_count, lambda n: np.minimum(n, top_k), ranks, passes)
        floor[rows] = cut.value
    if (rows := (top > -np.inf) & (filters.top_p < 1)).any():
        own = filters[rows]
        scale = _scales(top[rows], bottom[rows], own.temperature)
        by_mass = Measure(filters.vocab, top[rows], floor[rows], scale, _mass.slopes(own))
        cut = find_cut(
            subset(x, rows), by_mass, lambda mass: _mass.needed(mass, own.top_p), ranks, passes
        )
        floor[rows], dropped[rows] = cut.value, cut.dropped
    least = _mass.min_p_floor(top, filters)
    return Cut(np.maximum(floor, least), dropped * (floor >= least))
