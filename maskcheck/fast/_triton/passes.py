"""The keep mask's passes over the logits. A program takes one tile, so a row is shared by many.

Each reads what to do from the row's plan. The functions at the end are those of `_passes.Passes`,
for the sharded mask, which makes its plans on the host.
"""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import math

import numpy as np
import torch
import triton.language as tl

from maskcheck.fast import _mass, _passes
from maskcheck.fast._arguments import Array
from maskcheck.fast._tensors import to_device
from maskcheck.fast._triton import launch_tiles, tiles_across
from maskcheck.fast._triton.edits import NO_EDITS, Edits, load_edited
from maskcheck.fast._triton.tiles import (
    BLOCK,
    BUCKETS,
    BY_COUNT,
    BY_MASS,
    FIRST_BUCKET,
    FLOOR,
    LAST_BUCKET,
    PLAN,
    SCALE,
    SLOPE,
    TOP,
    WEIGHING,
    bucket_of,
    load_logits,
    load_maxima,
    locate,
    locate_blocks,
    per_column,
    sum_by_block,
    tile_kernel,
    weight_of,
)


@tile_kernel
def maxima_kernel(
    logits, row_stride, column_stride, rows, width, marks, replacements, maxima,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    row, tile, _, address, inside = locate(
        logits, row_stride, column_stride, rows, width, ROWS, COLUMNS, ALIGN
    )
    x = load_edited(address, inside, marks, replacements, row, rows, tile * COLUMNS, width)
    own, exists = locate_blocks(maxima, row, tile, rows, width, COLUMNS)
    tl.store(own, tl.max(tl.reshape(x, (ROWS, COLUMNS // BLOCK, BLOCK)), 2), exists)


@tile_kernel
def histogram_kernel(
    logits, row_stride, column_stride, rows, width, marks, replacements, plans, rounder, histogram,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    row, tile, _, address, inside = locate(
        logits, row_stride, column_stride, rows, width, ROWS, COLUMNS, ALIGN
    )
    plan = plans + tl.minimum(row, rows - 1) * PLAN
    weighing = tl.load(plan + WEIGHING)
    if tl.max(weighing) > 0:
        inside &= weighing > 0
        x = load_edited(address, inside, marks, replacements, row, rows, tile * COLUMNS, width)
        top = tl.load(plan + TOP)
        weight = tl.where(weighing == BY_MASS, weight_of(x, top, tl.load(plan + SLOPE), rounder), 1)
        weight = tl.where(x >= tl.load(plan + FLOOR), weight, 0)
        bucket = bucket_of(x, top, tl.load(plan + SCALE))
        # Sums of integers do not depend on the order in which programs add.
        first = histogram + row * BUCKETS
        tl.atomic_add(first + bucket, weight, (weight > 0) & (bucket < BUCKETS - 1), sem="relaxed")
        # Most of a model's tokens are in the last bucket, and would queue for it.
        rest = tl.sum(tl.where(bucket == BUCKETS - 1, weight, 0), 1, keep_dims=True)
        tl.atomic_add(first + (BUCKETS - 1), rest, rest > 0, sem="relaxed")


@tile_kernel
def list_kernel(
    logits, row_stride, column_stride, rows, width, marks, replacements, plans, maxima, lists,
    lengths, ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    """Lists the logits of the plan's buckets, from its floor up, in any order."""
    row, tile, _, address, inside = locate(
        logits, row_stride, column_stride, rows, width, ROWS, COLUMNS, ALIGN
    )
    plan = plans + tl.minimum(row, rows - 1) * PLAN
    top, floor, scale = tl.load(plan + TOP), tl.load(plan + FLOOR), tl.load(plan + SCALE)
    first, last = tl.load(plan + FIRST_BUCKET), tl.load(plan + LAST_BUCKET)
    if maxima is not None:
        highest = load_maxima(maxima, row, tile, rows, width, COLUMNS)
        worth_reading = (highest >= floor) & (bucket_of(highest, top, scale) <= last)
        inside &= per_column(worth_reading, ROWS, COLUMNS)
    x = load_edited(address, inside, marks, replacements, row, rows, tile * COLUMNS, width)
    bucket = bucket_of(x, top, scale)
    wanted = (x >= floor) & (bucket >= first) & (bucket <= last)
    place = tl.atomic_add(lengths + row + 0 * bucket, 1, wanted, sem="relaxed")
    tl.store(lists + row * width + place, x, wanted)


@tile_kernel
def write_kernel(
    logits, row_stride, column_stride, rows, width, cuts, maxima, mask, ties, tied_blocks,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    """Keeps the logits from the cut up, and notes those that equal it by tile and by block."""
    row, tile, column, address, inside = locate(
        logits, row_stride, column_stride, rows, width, ROWS, COLUMNS, ALIGN
    )
    cut, read = tl.load(cuts + row, row < rows, other=0.0), inside
    if maxima is not None:
        highest = load_maxima(maxima, row, tile, rows, width, COLUMNS)
        read &= per_column(highest >= cut, ROWS, COLUMNS)
    x = load_logits(address, read)
    tl.store(mask + row * (width // ALIGN * ALIGN) + column, x >= cut, inside)
    tied = sum_by_block((x == cut).to(tl.int32), ROWS, COLUMNS)
    own, exists = locate_blocks(tied_blocks, row, tile, rows, width, COLUMNS)
    tl.store(own, tied > 0, exists)
    own_count = ties + row * tl.cdiv(width, COLUMNS) + tile
    tl.store(own_count, tl.sum(tied, 1, keep_dims=True), row < rows)


@tile_kernel
def split_tie_kernel(
    logits, row_stride, column_stride, rows, width, cuts, dropped, mask, ties, tied_blocks,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    """Takes the first `dropped` tokens at the cut out of the mask, reading only their blocks."""
    row, tile, column, address, inside = locate(
        logits, row_stride, column_stride, rows, width, ROWS, COLUMNS, ALIGN
    )
    left = tl.load(dropped + row, row < rows, other=0)
    if tl.max(left) > 0:
        counts = ties + row * tl.cdiv(width, COLUMNS)
        start = 0
        while start < tile:
            earlier = start + tl.arange(0, 256)[None, :]
            tied_there = tl.load(counts + earlier, (row < rows) & (earlier < tile), other=0)
            left -= tl.sum(tied_there, 1, keep_dims=True)
            start += 256
        own, exists = locate_blocks(tied_blocks, row, tile, rows, width, COLUMNS)
        worth_reading = tl.load(own, exists & (left > 0), other=0) != 0
        cut = tl.load(cuts + row, row < rows, other=0.0)
        tied = load_logits(address, inside & per_column(worth_reading, ROWS, COLUMNS)) == cut
        out = tied & (tl.cumsum(tied.to(tl.int32), 1) <= left)
        tl.store(mask + row * width + column, tl.zeros((ROWS, COLUMNS), tl.int1), out)


def write_mask(
    x: torch.Tensor,
    cuts: torch.Tensor,
    dropped: torch.Tensor | None,
    maxima: torch.Tensor | None,
    mask: torch.Tensor,
) -> None:
    """`dropped` is None if no tie is split."""
    ties = x.new_empty((len(x), tiles_across(x)), dtype=torch.int32)
    tied_blocks = x.new_empty((len(x), -(-x.shape[1] // _passes.BLOCK)), dtype=torch.bool)
    launch_tiles(write_kernel, x, cuts, maxima, mask, ties, tied_blocks)
    if dropped is not None:
        launch_tiles(split_tie_kernel, x, cuts, dropped, mask, ties, tied_blocks)


def block_maxima(x: torch.Tensor, edits: Edits = NO_EDITS) -> tuple[torch.Tensor, torch.Tensor]:
    maxima = x.new_empty((len(x), -(-x.shape[1] // _passes.BLOCK)), dtype=torch.float32)
    launch_tiles(maxima_kernel, x, *edits, maxima)
    return x, maxima


def _plans(x: torch.Tensor, measure: _passes.Measure, bucket: Array | int) -> torch.Tensor:
    fields = {
        TOP.value: measure.top,
        FLOOR.value: measure.floor,
        SCALE.value: measure.scale,
        SLOPE.value: 1 if measure.slope is None else measure.slope,
        WEIGHING.value: BY_COUNT.value if measure.slope is None else BY_MASS.value,
        FIRST_BUCKET.value: bucket,
        LAST_BUCKET.value: bucket,
    }
    plans = np.zeros((len(x), PLAN.value), np.float32)
    for field, values in fields.items():
        plans[:, field] = values
    return to_device(torch.from_numpy(plans), x)


def histogram(x: torch.Tensor, measure: _passes.Measure) -> torch.Tensor:
    weight = x.new_zeros((len(x), _passes.BUCKETS), dtype=torch.int64)
    plans = _plans(x, measure, 0)
    launch_tiles(histogram_kernel, x, *NO_EDITS, plans, _mass.rounder(measure.vocab), weight)
    return weight


def in_bucket(x: torch.Tensor, measure: _passes.Measure, chosen: Array) -> torch.Tensor:
    lists = x.new_empty(x.shape, dtype=torch.float32)
    lengths = x.new_zeros((len(x), 1), dtype=torch.int32)
    launch_tiles(list_kernel, x, *NO_EDITS, _plans(x, measure, chosen), None, lists, lengths)
    longest = max(int(lengths.max()), 1)
    unused = torch.arange(longest, device=x.device) >= lengths
    return lists[:, :longest].masked_fill(unused, -math.inf)


def keep_from(x: torch.Tensor, cut: _passes.Cut, out: torch.Tensor) -> None:
    cuts = to_device(torch.from_numpy(cut.value), x)
    dropped = to_device(torch.from_numpy(cut.dropped).int(), x) if cut.dropped.any() else None
    write_mask(x, cuts, dropped, None, out)
