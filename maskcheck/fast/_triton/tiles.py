"""What the kernels share: a row's plan, and how a tile is found, read and weighed."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import triton
import triton.language as tl

from maskcheck.fast import _mass, _passes

BLOCK = tl.constexpr(_passes.BLOCK)
BUCKETS = tl.constexpr(_passes.BUCKETS)
LOWEST = tl.constexpr(float(_mass.LOWEST))
_C5, _C4, _C3, _C2, _C1, _C0 = map(tl.constexpr, _mass.EXP2)

# A row's plan is PLAN float32 numbers. The first four are those of `_passes.Measure`.
TOP, FLOOR, SCALE, SLOPE = map(tl.constexpr, range(4))
WEIGHING = tl.constexpr(4)
"""BY_COUNT, BY_MASS, or 0 if the row needs no histogram."""
FIRST_BUCKET, LAST_BUCKET = tl.constexpr(5), tl.constexpr(6)
"""The buckets to list."""
TOP_K, TOP_P, MIN_P_FLOOR = map(tl.constexpr, range(7, 10))
GREEDY = tl.constexpr(10)
"""1 if a draw takes the first maximum, and otherwise 0."""
PLAN = tl.constexpr(11)
BY_COUNT, BY_MASS = tl.constexpr(1), tl.constexpr(2)

# Triton would compile a kernel anew for each pattern of these that are 1 or multiples of 16.
# ALIGN says the one thing about them that matters.
tile_kernel = triton.jit(do_not_specialize=["row_stride", "column_stride", "rows", "width"])


@triton.jit
def locate(
    logits, row_stride, column_stride, rows, width,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    """This program's rows, its tile's number and columns, their addresses, and which exist."""
    program, across = tl.program_id(0), tl.cdiv(width, COLUMNS)
    row = (program // across).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    tile = program % across
    column = tile * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    # Dividing and multiplying changes nothing, but shows the compiler that wide loads are safe.
    start = logits + row * (row_stride // ALIGN * ALIGN)
    inside = (row < rows) & (column < width // ALIGN * ALIGN)
    address = start + (column if ALIGN > 1 else column.to(tl.int64) * column_stride)
    return row, tile, column, address, inside


@triton.jit
def own_rows(rows, ROWS: tl.constexpr):
    """The rows of a program that has whole rows. Those past the end repeat the last, and store
    the same values."""
    return tl.minimum(tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None], rows - 1)


@triton.jit
def widen(x):
    if x.dtype == tl.bfloat16:
        # As bits, because the interpreter's conversion loses subnormal numbers.
        wide = (x.to(tl.int16, bitcast=True).to(tl.int32) << 16).to(tl.float32, bitcast=True)
    else:
        wide = x.to(tl.float32)
    return wide


@triton.jit
def load_logits(address, wanted):
    """In float32. What is not wanted or not finite is -inf."""
    x = widen(tl.load(address, wanted))
    return tl.where(wanted & (x < float("inf")), x, float("-inf"))


@triton.jit
def locate_blocks(per_block, row, tile, rows, width, COLUMNS: tl.constexpr):
    """This tile's addresses in an array of `[rows, blocks]`, and which of them exist."""
    block = tile * (COLUMNS // BLOCK) + tl.arange(0, COLUMNS // BLOCK)[None, :]
    blocks = tl.cdiv(width, BLOCK)
    return per_block + row * blocks + block, (row < rows) & (block < blocks)


@triton.jit
def load_maxima(maxima, row, tile, rows, width, COLUMNS: tl.constexpr):
    address, exists = locate_blocks(maxima, row, tile, rows, width, COLUMNS)
    return tl.load(address, exists, other=float("-inf"))


@triton.jit
def per_column(per_block, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    repeated = tl.broadcast_to(per_block[:, :, None], (ROWS, COLUMNS // BLOCK, BLOCK))
    return tl.reshape(repeated, (ROWS, COLUMNS))


@triton.jit
def sum_by_block(x, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.sum(tl.reshape(x, (ROWS, COLUMNS // BLOCK, BLOCK)), 2)


@triton.jit
def bucket_of(x, top, scale):
    return tl.minimum((top - x) * scale, BUCKETS - 1.0).to(tl.int32)


@triton.jit
def weight_of(x, top, slope, rounder):
    """`_mass.weights`, operation for operation. Kernels are launched with fusion off."""
    power = tl.maximum((x * 0.5 - top * 0.5) * slope, -64.0)
    exponent = power + rounder
    f = power - (exponent - rounder)
    value = ((((f * _C5 + _C4) * f + _C3) * f + _C2) * f + _C1) * f + _C0
    bits = value.to(tl.int32, bitcast=True) + (exponent.to(tl.int32, bitcast=True) << 23)
    return bits.to(tl.float32, bitcast=True).to(tl.int64)
