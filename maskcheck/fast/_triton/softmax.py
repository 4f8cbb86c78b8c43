"""The three passes of log-probs and entropy, each one kernel with no working memory."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from typing import Any

import triton
import triton.language as tl
from torch import Tensor

from maskcheck.fast._softmax import LOWEST_POWER
from maskcheck.fast._triton import GPU_TILE, launch, tile

_LOWEST_POWER = tl.constexpr(LOWEST_POWER)


@triton.jit
def _load(logits, column_stride, keep, keep_column_stride, column, inside):
    """A tile in float32, with -inf for what is masked. The pointers are those of its rows."""
    column = column.to(tl.int64)
    if keep is not None:
        inside = inside & (tl.load(keep + column * keep_column_stride, inside, other=0) != 0)
    values = tl.load(logits + column * column_stride, inside, other=0).to(tl.float32)
    return tl.where(inside, values, float("-inf"))


@triton.jit
def _weigh(values, top, slope):
    power = (values - top) * slope
    counts = power > _LOWEST_POWER  # False for NaN too.
    power = tl.where(counts, power, _LOWEST_POWER)
    return power, tl.where(counts, tl.exp2(power), 0.0)


@triton.jit
def _fixed_point(value, unit):
    return tl.floor(value * unit + 0.5).to(tl.int64)


@triton.jit(do_not_specialize=["rows"])
def top_kernel(
    logits, row_stride, column_stride, rows, width, keep, keep_row_stride, keep_column_stride, top,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    logits += row * row_stride
    if keep is not None:
        keep += row * keep_row_stride
    highest = tl.full((ROWS, COLUMNS), float("-inf"), tl.float32)
    start = 0
    while start < width:
        column = start + tl.arange(0, COLUMNS)[None, :]
        inside = (row < rows) & (column < width)
        values = _load(logits, column_stride, keep, keep_column_stride, column, inside)
        highest = tl.maximum(highest, tl.where(values == values, values, float("inf")))
        start += COLUMNS
    tl.store(top + row, tl.max(highest, 1, keep_dims=True), row < rows)


@triton.jit(do_not_specialize=["rows"])
def sums_kernel(
    logits, row_stride, column_stride, rows, width, keep, keep_row_stride, keep_column_stride,
    tops, slopes, unit, sums,
    SUMS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    logits += row * row_stride
    if keep is not None:
        keep += row * keep_row_stride
    top = tl.load(tops + row, row < rows, other=0)
    slope = tl.load(slopes + row, row < rows, other=1)
    total = tl.zeros((ROWS, COLUMNS), tl.int64)
    moment = tl.zeros((ROWS, COLUMNS), tl.int64)
    start = 0
    while start < width:
        column = start + tl.arange(0, COLUMNS)[None, :]
        inside = (row < rows) & (column < width)
        values = _load(logits, column_stride, keep, keep_column_stride, column, inside)
        power, weight = _weigh(values, top, slope)
        total += _fixed_point(weight, unit)
        if SUMS > 1:
            moment += _fixed_point(weight * -power, unit)
        start += COLUMNS
    tl.store(sums + row * SUMS, tl.sum(total, 1, keep_dims=True), row < rows)
    if SUMS > 1:
        tl.store(sums + row * SUMS + 1, tl.sum(moment, 1, keep_dims=True), row < rows)


@triton.jit(do_not_specialize=["rows"])
def gradient_kernel(
    logits, row_stride, column_stride, rows, width, keep, keep_row_stride, keep_column_stride,
    tops, slopes, factors, shifts, gradient, gradient_row_stride,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    program, across = tl.program_id(0).to(tl.int64), tl.cdiv(width, COLUMNS)
    row = program // across * ROWS + tl.arange(0, ROWS)[:, None]
    column = program % across * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    inside = (row < rows) & (column < width)
    if keep is not None:
        keep += row * keep_row_stride
    values = _load(
        logits + row * row_stride, column_stride, keep, keep_column_stride, column, inside
    )
    top = tl.load(tops + row, row < rows, other=0)
    power, weight = _weigh(values, top, tl.load(slopes + row, row < rows, other=1))
    if shifts is not None:
        weight *= power + tl.load(shifts + row, row < rows, other=0)
    weight *= tl.load(factors + row, row < rows, other=0)
    tl.store(gradient + row * gradient_row_stride + column, weight, inside)


def _launch(kernel: Any, logits: Tensor, *arguments: Any, split_rows: bool = False) -> None:
    """A program has whole rows to itself, unless `split_rows` gives it one tile of them."""
    rows, width = logits.shape
    height, columns = tile(rows, width, GPU_TILE)
    programs = -(-rows // height) * (-(-width // columns) if split_rows else 1)
    layout = (logits, *logits.stride(), rows, width)
    launch(kernel, logits, programs, *layout, *arguments, ROWS=height, COLUMNS=columns)


def _mask(keep: Tensor | None) -> tuple[Tensor | None, int, int]:
    return (None, 0, 0) if keep is None else (keep, keep.stride(0), keep.stride(1))


def find_top(logits: Tensor, keep: Tensor | None, top: Tensor) -> None:
    _launch(top_kernel, logits, *_mask(keep), top)


def add_up(
    logits: Tensor, keep: Tensor | None, top: Tensor, slope: Tensor, bits: int, sums: Tensor
) -> None:
    arguments = (*_mask(keep), top, slope, 2.0**bits, sums, sums.shape[1])
    _launch(sums_kernel, logits, *arguments)


def write_gradient(
    logits: Tensor,
    keep: Tensor | None,
    top: Tensor,
    slope: Tensor,
    factor: Tensor,
    shift: Tensor | None,
    gradient: Tensor,
) -> None:
    arguments = (*_mask(keep), top, slope, factor, shift, gradient, gradient.stride(0))
    _launch(gradient_kernel, logits, *arguments, split_rows=True)
