"""Fixed keep-mask cases, past the sizes and values at which real samplers change path or break."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from maskcheck.batch.axes import DTYPE, PARAMS
from maskcheck.batch.logits import Logits, Recipe, Row
from maskcheck.batch.numbers import Dtype, exact
from maskcheck.batch.strategy import repeating
from maskcheck.batch.uneven import DISTINCT_ROWS
from maskcheck.contracts.masks.case import FILTERS, KeepMaskCase, ShardedCase
from maskcheck.kit import Scope
from maskcheck.ranks.shards import SUBGROUPS, with_stride_on_shards

_WIDEST = 262_208
"""Gemma 3's vocabulary, which is just past 2 ** 18."""
_HEAD = (0.0, -0.5, -1.0, -1.5, -1.5, -2.5, -3.0)
"""The best logits of a wide row. They are exact in every dtype, and the 4th ties with the 5th."""


def aimed_cases(scope: Scope) -> Iterator[KeepMaskCase]:
    """The cheapest come first. The runner drops those that are outside the target's domain."""
    yield from overflowing(scope)
    yield from signed_zeros(scope)
    yield from ends_of_the_ranges(scope)
    yield from many_rows(scope)
    yield from at_the_cut_of_full_rows(scope)
    yield from at_the_cut_of_wide_rows(scope)
    yield from deep_cuts(scope)
    yield from tall_and_wide(scope)


def around(logits: Logits, scope: Scope) -> KeepMaskCase:
    """The case for a batch that an axis aims at."""
    return _filtered(scope, logits, top_k=1, top_p=0.5)


def uneven(distinct: Logits, rows: int, scope: Scope) -> KeepMaskCase:
    """Each filter decides some row. The first row keeps one token, and the seventh keeps all."""
    off = distinct.width
    by_row: dict[str, Any] = {
        "temperature": (0.5, 2.0, 1.0, 0.25, 4.0, 1.5, 1.0),
        "top_k": (1, off, 5, off, 3, 8, off),
        "top_p": (0.25, 0.75, 1.0, 1.0, 0.875, 0.5, 1.0),
        "min_p": (0.75, 0.0, 0.0, 0.0625, 0.0, 0.25, 0.0),
    }
    if PARAMS.declared(scope) == "scalar":
        by_row = {"temperature": 1.5, "top_k": 8, "top_p": 0.5, "min_p": 0.25}
    case = KeepMaskCase(distinct, **{k: v for k, v in by_row.items() if k in scope.keywords})
    return case.with_rows([row % DISTINCT_ROWS for row in range(rows)])


def _batch(distinct: Sequence[Row], rows: int, width: int, dtype: Dtype) -> Logits:
    return Logits(width, tuple(distinct[row % len(distinct)] for row in range(rows)), dtype)


def _filtered(scope: Scope, logits: Logits, **filters: Any) -> KeepMaskCase:
    """A case with those of `filters` that the target takes, or else with one that it does."""
    taken = {name: value for name, value in filters.items() if name in scope.keywords}
    if not taken:
        name = next(name for name in FILTERS if name in scope.keywords)
        taken = {name: 1 if name == "top_k" else 0.5}
    return KeepMaskCase(logits, **taken)


def overflowing(scope: Scope) -> Iterator[KeepMaskCase]:
    """Logits of a real model, which a low temperature takes past float16's limit of 65,504."""
    for row, temperature in (((7.0, 0.0), 1e-4), ((-7.0, -8.0), 1e-4), ((70.0, 80.0), 1e-3)):
        logits = Logits(2, (row,), DTYPE.nearest(scope, "float16"))
        yield _filtered(scope, logits, top_p=0.5).but(temperature=temperature)
    yield _filtered(scope, logits, top_k=1).but(temperature=temperature)


def signed_zeros(scope: Scope) -> Iterator[KeepMaskCase]:
    """Code that ranks by bits parts 0.0 from -0.0, or puts the negative logits in reverse."""
    rows = ((-0.0, 0.5, 0.0, -0.5, -1.0), (0.0, -1.0, -0.0, -0.5, 0.5))
    for dtype in DTYPE.supported(scope):
        yield _filtered(scope, Logits(5, rows, dtype), top_k=2)
    yield _filtered(scope, Logits(5, rows, DTYPE.nearest(scope)), top_k=4)
    yield _filtered(scope, Logits(5, rows, DTYPE.nearest(scope)), top_p=0.5)


def ends_of_the_ranges(scope: Scope) -> Iterator[KeepMaskCase]:
    yield KeepMaskCase(Logits(2, ((0.0, 1.0),), DTYPE.nearest(scope)), top_k=2**31 - 1)
    yield KeepMaskCase(Logits(2, ((0.0, 1.0),), DTYPE.nearest(scope)), top_p=0.0)
    yield KeepMaskCase(Logits(2, ((0.0, 1.0), (1.0, 0.0)), DTYPE.nearest(scope)), top_p=(0.5, 0.0))


def many_rows(scope: Scope) -> Iterator[KeepMaskCase]:
    """More rows than a chunk, or, under nightly, than the second dimension of a CUDA grid."""
    distinct = ((0.0, -1.0, -2.0), (-2.0, 0.0, -1.0), (-1.0, -2.0, 0.0))
    for rows in (2056, 65_536) if scope.is_nightly else (2056,):
        logits = _batch(distinct, rows, 3, DTYPE.nearest(scope))
        if PARAMS.declared(scope) == "scalar":
            yield _filtered(scope, logits, top_k=2, top_p=0.5)
            continue
        order = repeating(rows, logits.width)
        top_k = tuple((1, 2, 3, 2, 1, 3, 3)[row] for row in order)
        top_p = tuple((1.0, 0.875, 0.5, 0.5, 0.875, 0.75, 1.0)[row] for row in order)
        yield _filtered(scope, logits, top_k=top_k, top_p=top_p)


def _head_at_the_edges(width: int) -> tuple[tuple[int, float], ...]:
    last_block = 1 << (width - 1).bit_length() >> 1
    tokens = (width - 1, 0, last_block, width // 3, last_block - 1, width - 2, 31)
    return tuple(zip(tokens, _HEAD, strict=True))


def at_the_cut_of_full_rows(scope: Scope) -> Iterator[KeepMaskCase]:
    """top_p cuts just outside the band, which grows with the number of finite logits."""
    for width, margin in ((132, 5e-6), (516, 8e-6), (1032, 1.3e-5), (4104, 4e-5)):
        # The tail holds a few hundredths of the mass.
        row = Recipe("gaussian", 1, 0.5, -3.0 - math.log(width), _head_at_the_edges(width))
        yield from _beside_top_p(Logits(width, (row,), DTYPE.nearest(scope)), 6, margin)


def at_the_cut_of_wide_rows(scope: Scope) -> Iterator[KeepMaskCase]:
    """Each filter cuts just before, and just after, one of the best tokens of a real vocabulary."""
    # With all else at -inf, the band is that of a short row, 2e-6, so the cuts can be very close.
    masked = Logits(
        _WIDEST, (Recipe("empty", planted=_head_at_the_edges(_WIDEST)),), DTYPE.nearest(scope)
    )
    yield from _beside_the_cuts(masked, margin=3e-6)
    yield KeepMaskCase(masked, top_k=len(_HEAD) + 1)
    # Code that reads a row's spread, or sums its tail, needs a full row. Its band is 4e-4.
    full = Recipe("gaussian", 1, 1.0, -12.0, _head_at_the_edges(50_257))
    yield from _beside_the_cuts(Logits(50_257, (full,), DTYPE.nearest(scope)), margin=6e-4)


def _beside_top_p(logits: Logits, tokens: int, margin: float) -> Iterator[KeepMaskCase]:
    """top_p on each side of the mass of this many of the best tokens."""
    total = np.exp(logits.array[0].astype(np.float64)).sum()
    mass = np.exp(_HEAD[:tokens]).sum() / total
    return (KeepMaskCase(logits, top_p=exact(mass + side * margin)) for side in (-1, 1))


def _beside_the_cuts(logits: Logits, margin: float) -> Iterator[KeepMaskCase]:
    yield from _beside_top_p(logits, 3, margin)
    head = np.exp(_HEAD)
    for side in (-1, 1):
        yield KeepMaskCase(logits, min_p=exact(head[2] * (1 + side * 2e-5)))
        among_five = head[:2].sum() / head[:5].sum()
        yield KeepMaskCase(logits, top_k=5, top_p=exact(among_five + side * 2e-5))
    yield KeepMaskCase(logits, top_k=3)
    yield KeepMaskCase(logits, top_k=4)  # Inside the tie.


def deep_cuts(scope: Scope) -> Iterator[KeepMaskCase]:
    """More tokens are kept than a shortlist holds, or than 16 bits can count."""
    width = 70_001
    logits = Logits(width, (Recipe("ramp", scale=2 / width),), DTYPE.nearest(scope))
    yield KeepMaskCase(logits, top_k=2**16 + 1)
    yield KeepMaskCase(logits, top_p=exact(0.99))
    yield KeepMaskCase(logits, min_p=exact(math.exp(-1.9)))


def tall_and_wide(scope: Scope) -> Iterator[KeepMaskCase]:
    """Kernels take another path for many rows, and may have less room for each on it."""
    yield _filtered(scope, _crowded(33, 16_385, DTYPE.nearest(scope)), top_k=1)
    yield _filtered(scope, _crowded(33, 16_385, DTYPE.nearest(scope)), top_p=2.0**-7)
    yield _filtered(
        scope, _crowded(257, 2049, DTYPE.nearest(scope, "bfloat16")), top_p=0.5, min_p=0.875
    )
    yield _filtered(scope, _crowded(65, 32_769, DTYPE.nearest(scope)), top_k=50, top_p=0.875)
    if scope.is_nightly:
        yield _filtered(scope, _crowded(129, 151_936, DTYPE.nearest(scope)), top_k=50, top_p=0.875)
        yield _filtered(scope, _crowded(1025, 16_385, DTYPE.nearest(scope, "float16")), top_p=0.5)


def _crowded(rows: int, width: int, dtype: Dtype) -> Logits:
    """Every logit lies from 1 to 1.2, which is one bucket of a histogram of leading bits. The best
    come last, first or anywhere."""
    step = 0.16384 / (width - 1)
    rising = Recipe("ramp", scale=step, offset=1.0)
    falling = Recipe("ramp", scale=-step, offset=1.17)
    return _batch((rising, falling, Recipe("uniform", 1, 0.08, 1.1)), rows, width, dtype)


def aimed_sharded_cases(scope: Scope) -> Iterator[ShardedCase]:
    """The limits that only sharded code has, and then every case above."""
    yield from on_each_rank_of_each_group(scope)
    yield from many_chunks(scope)
    yield from all_in_one_shard(scope)
    yield from (_in_one_chunk(whole, scope) for whole in aimed_cases(scope))


def around_sharded(logits: Logits, scope: Scope) -> ShardedCase:
    return _in_one_chunk(around(logits, scope), scope)


def uneven_sharded(distinct: Logits, rows: int, scope: Scope) -> ShardedCase:
    active_rows = tuple(row % 11 != 2 for row in range(rows))
    return _in_one_chunk(uneven(distinct, rows, scope), scope).but(active_rows=active_rows)


def _in_one_chunk(whole: KeepMaskCase, scope: Scope) -> ShardedCase:
    """So that the target meets the whole size."""
    logits = whole.logits
    uneven = -logits.width % scope.world_size
    if uneven and "real_vocab_size" not in scope.keywords:
        logits = _widened(logits, uneven)
    whole = whole.but(logits=with_stride_on_shards(logits, scope.world_size))
    return ShardedCase(whole, chunk_size=whole.rows, padding_holds=100.0)


def _widened(logits: Logits, columns: int) -> Logits:
    """For a target that takes no padding: each recipe goes on, and other rows get -inf."""
    more = (-math.inf,) * columns
    # By identity, so that rows which repeat another still do.
    wider = {id(row): row if isinstance(row, Recipe) else row + more for row in logits.rows}
    return logits.resized(logits.width + columns, tuple(wider[id(row)] for row in logits.rows))


def shared_evenly(probe: KeepMaskCase) -> ShardedCase:
    """A probe of the conventions, with unlikely tokens added so that up to four ranks share it."""
    more = ((0, 0), (0, 12 - probe.logits.width))
    values = np.pad(probe.logits.array, more, constant_values=-12.0)
    return ShardedCase(probe.but(logits=Logits.of(values)))


def on_each_rank_of_each_group(scope: Scope) -> Iterator[ShardedCase]:
    """The best tokens lie on each rank in turn. In a subgroup, no rank has its global number."""
    ramp = np.arange(12) / -2
    logits = Logits.of([np.roll(ramp, shift) for shift in (0, 3, 7, 11)], DTYPE.nearest(scope))
    for filters in ({"top_k": 3}, {"top_p": 0.75}, {"min_p": 0.25}):
        case = _in_one_chunk(KeepMaskCase(logits).but(**filters), scope)
        yield from (case.but(group=group) for group in ("default", *SUBGROUPS))


def many_chunks(scope: Scope) -> Iterator[ShardedCase]:
    """More chunks than a ring of buffers holds, and over 256 active rows."""
    tall = next(many_rows(scope))
    for rows, chunk_size in ((40, 1), (72, 32), (520, 128)):
        case = _in_one_chunk(tall.with_rows(range(rows)), scope)
        yield case.but(chunk_size=chunk_size)
    yield case.but(active_rows=tuple(row % 5 > 0 for row in range(rows)))


def all_in_one_shard(scope: Scope) -> Iterator[ShardedCase]:
    """Every kept token is on the last rank, which cannot send only its even share of them."""
    logits = Logits(4096 * scope.world_size, (Recipe("ramp", scale=2.0**-8),), DTYPE.nearest(scope))
    yield ShardedCase(KeepMaskCase(logits, top_k=2049))
    yield ShardedCase(KeepMaskCase(logits, top_p=1 - 2.0**-8))
