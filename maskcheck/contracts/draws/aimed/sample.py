"""Fixed sample cases: extreme random numbers, leaks, lost tails and neighbouring rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.batch.axes import DTYPE
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.contracts.draws.aimed.sample_sizes import at_size
from maskcheck.contracts.draws.axes.power import POWER
from maskcheck.contracts.draws.axes.sample import AXES
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.strategy import coins
from maskcheck.contracts.draws.strategy.sample import SHALLOW, deep, from_wide_rows, one_row
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import Scope

_MASKED = -math.inf


def around(logits: Logits, scope: Scope) -> SampleCase:
    """The case for a batch that an axis aims at. Only the best token of each row can be drawn."""
    is_best = logits.array == logits.array.max(axis=1, keepdims=True)
    only_the_best = logits.with_values(np.where(is_best, logits.array, np.float32(_MASKED)))
    # Memory that is not the row's may give its token by chance, but not eight times.
    return SampleCase(KeepMaskCase(only_the_best), calls=8)


def _for_a_leak() -> Iterator[SampleCase]:
    """Cases that draw a masked token which has been left a probability of about 10^-12.

    An epsilon in a sum, a log or a clamp does that. Sampling would not show it here, but a real
    vocabulary has 10^5 such tokens in every draw.
    """
    # One coin for the row lands among the many masked tokens at one end of it.
    middle = KeepMaskCase(Logits(4097, (Recipe("empty", planted=((2048, 0.0),)),)))
    for seed in (*coins.DOUBLE_LOW.values(), *coins.DOUBLE_HIGH.values()):
        yield SampleCase(middle, seed=seed)

    for seed, favoured, handicapped in (coins.TORCH_UPSET, coins.NUMPY_UPSET):
        tokens = range(max(favoured, handicapped) + 1)
        alone = [0.0 if token == handicapped else _MASKED for token in tokens]
        # In float16 the coin itself can round to 0.
        for dtype in ("float32", "float16"):
            yield SampleCase(one_row(*alone, dtype=dtype), seed=seed)
        # Each filter cuts the tokens at -6.
        tail = [-3.0, *(max(logit, -6.0) for logit in alone[1:])]
        for name, value in (("top_k", 2), ("top_p", 0.75), ("min_p", 0.125)):
            yield SampleCase(one_row(*tail, **{name: value}), seed=seed)


def _for_a_lost_tail(scope: Scope) -> Iterator[SampleCase]:
    """Cases that show a sampler cutting tokens that no filter asks it to cut.

    A token that is never drawn shows only in a row where it should have been drawn often.
    """
    dtype = DTYPE.nearest(scope)
    nearly_flat = (Recipe("uniform", scale=0.25),)
    # As in `top_k or 50`, or a kernel that ranks 1,024 tokens at most. Top-k is off in each.
    for top_k in (None, 0, -1, 4099):
        yield SampleCase(KeepMaskCase(Logits(4099, nearly_flat, dtype), top_k=top_k), 32, calls=2)
    yield SampleCase(KeepMaskCase(Logits(32_000, nearly_flat, dtype)), 48, calls=2)
    # The last token of a large top-k should come about 40 times in each half.
    for top_k in (50, 129):
        row = one_row(*(-token / 256 for token in range(top_k + 7)), top_k=top_k)
        yield SampleCase(row, 50 * top_k, calls=2)


def aimed_cases(scope: Scope) -> Iterator[SampleCase]:
    # A coin of 0 takes a running sum's first token. As Gumbel noise, it sinks a lone token.
    for token in (0, 1):
        for seed, position in coins.rare_seeds(token):
            yield SampleCase(one_row(_MASKED, 0.0, _MASKED), seed=seed, position=position)
    # The last coin passes a running sum that rounds down, which some of these rows' sums do.
    for count in (7, 12, 25, 41, 47):
        row = one_row(*[0.0] * count, _MASKED)
        for seed, position in ((coins.TORCH_LAST[0], 0), coins.TRITON_LAST[0]):
            yield SampleCase(row, seed=seed, position=position)
        yield from (SampleCase(row, seed=seed) for seed in coins.DOUBLE_HIGH.values())
    yield from _for_a_leak()

    if not POWER.is_none(scope):
        yield from _for_a_lost_tail(scope)

    most = POWER.most_draws(scope)
    mixed = Logits(4, ((0.0, 0.5, -0.5, 0.25), (0.25, 0.0, 0.5, -1.0), (-0.5, 0.0, 0.25, 0.125)))
    neighbours: list[dict[str, Any]] = [
        {"temperature": (1.0, 0.0, 0.5)},
        {"top_k": (4, 2, 3)},
        {"top_p": (1.0, 0.5, 0.75)},
        {"min_p": (0.0, 0.5, 0.75)},
    ]
    for parameters in neighbours:
        # Three rows, so that a batch cut into chunks of a power of 2 starts each at another row.
        case = SampleCase(KeepMaskCase(mixed, **parameters), max(2, most // SHALLOW), 2, run=8)
        yield case
        yield from AXES.variants(case, scope)

    # Code often replaces each spelling of "off", and may do so in the caller's tensor.
    for spellings in ({"top_k": (0, -1, 9)}, {"top_p": (1.0, 2.0**-20, 1.0)}):
        yield SampleCase(KeepMaskCase(mixed, **spellings))

    # All the mass is on the last token, which is past 16 bits and in a part of a block.
    last = Recipe("empty", planted=((65_536 + 33, 0.0),))
    yield SampleCase(KeepMaskCase(Logits(65_536 + 34, (last,))))
    # Half the mass is on the last token, alone in its block, and half is on many rare tokens.
    for width, planted in ((33, ((32, 3.5),)), (1025, ((1024, 7.0),))):
        yield from_wide_rows(KeepMaskCase(Logits(width, (Recipe("flat", planted=planted),))), most)
    # Greedy is not the same as any low temperature.
    close = one_row(0.0, -(2.0**-12), temperature=0.0)
    yield SampleCase(close, max(2, most // SHALLOW // 16), calls=2)
    yield deep(one_row(0.0, -0.5, _MASKED, -7.0, -1.0), most).but(run=8)
    all_filters = {"temperature": 0.75, "top_k": 4, "top_p": 0.875, "min_p": 0.125}
    if taken := {name: value for name, value in all_filters.items() if name in scope.keywords}:
        yield deep(one_row(-1.0, 0.0, -3.0, -0.25, -0.5, **taken), most).but(seed=1)
    yield from at_size(scope)
    if scope.is_nightly and POWER.is_greatest(scope):
        # For any other generator: 2^27 coins on masked tokens hold each end point about 8 times.
        few = Recipe("empty", planted=((5, 0.0), (30_000, -1.0)))
        yield SampleCase(KeepMaskCase(Logits(1 << 15, (few,))), repeats=128, calls=32)
