"""The keep mask as one kernel. A program searches its rows' cuts, and needs no memory to do so."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import torch
import triton
import triton.language as tl

from maskcheck.fast import _arguments, _mass
from maskcheck.fast._triton import launch

_GREEDY_BELOW = tl.constexpr(_arguments.GREEDY_BELOW)
_LOWEST = tl.constexpr(float(_mass.LOWEST))
_LARGEST_KEY = tl.constexpr(0x7F7FFFFF)
_NO_KEY = tl.constexpr(-0x7F800000)


@triton.jit
def _load_keys(source, column):
    """Integers in the order of the logits. Both zeros are 0; what is not finite is `_NO_KEY`."""
    start, column_stride, real_row, width = source
    inside = real_row & (column < width)
    x = tl.load(start + column.to(tl.int64) * column_stride, inside)
    if x.dtype == tl.bfloat16:
        # As bits, because the interpreter's conversion loses subnormal numbers.
        bits = x.to(tl.int16, bitcast=True).to(tl.int32) << 16
    else:
        bits = x.to(tl.float32).to(tl.int32, bitcast=True)
    size = bits & 0x7FFFFFFF
    return tl.where(inside & (size <= _LARGEST_KEY), tl.where(bits < 0, -size, size), _NO_KEY)


@triton.jit
def _half_logit(key):
    """Halving keeps the gap between extreme logits finite."""
    return tl.abs(key).to(tl.float32, bitcast=True) * tl.where(key < 0, -0.5, 0.5)


@triton.jit
def _power(key, scaling):
    """log2 of a token's probability over the top token's."""
    half_top, slope, widest_gap, _ = scaling
    return tl.maximum(_half_logit(key) - half_top, widest_gap) * slope


@triton.jit
def _weight(key, scaling):
    """In fixed point, so that a sum does not depend on the tile."""
    return (tl.exp2(_power(key, scaling)) * scaling[3]).to(tl.int64)


@triton.jit
def _search(
    source, scaling, floor, top, on, amount,
    BY_MASS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """The highest key from which the weight reaches what is needed, and the weight to spare.

    Each pass keeps a quarter of [low, high], and trims that to the keys that were seen in it.
    """
    low, high = floor, tl.where(on, top, floor)
    need = tl.zeros((ROWS, 1), tl.int64)
    reached = tl.zeros((ROWS, 1), tl.int64)
    going = tl.max(on.to(tl.int32))
    while going != 0:
        span = high.to(tl.int64) - low
        first = (low + (span + 3) // 4).to(tl.int32)
        second = (low + (span + 1) // 2).to(tl.int32)
        third = (low + (3 * span + 3) // 4).to(tl.int32)
        from_low = tl.zeros((ROWS, COLUMNS), tl.int64 if BY_MASS else tl.int32)
        from_first, from_second, from_third = from_low, from_low, from_low
        least = tl.broadcast_to(high, (ROWS, COLUMNS))
        most = tl.broadcast_to(low, (ROWS, COLUMNS))
        start = 0
        while start < source[3]:
            key = _load_keys(source, start + tl.arange(0, COLUMNS)[None, :])
            weight = _weight(key, scaling) if BY_MASS else 1
            from_low += tl.where(key >= low, weight, 0)
            from_first += tl.where(key >= first, weight, 0)
            from_second += tl.where(key >= second, weight, 0)
            from_third += tl.where(key >= third, weight, 0)
            least = tl.where((key >= low) & (key < least), key, least)
            most = tl.where((key <= high) & (key > most), key, most)
            start += COLUMNS
        reached = tl.sum(from_low, 1, keep_dims=True).to(tl.int64)
        if BY_MASS:
            wanted = tl.ceil(reached.to(tl.float64) * amount.to(tl.float64)).to(tl.int64)
        else:
            wanted = tl.minimum(reached, amount.to(tl.int64))
        # Only the first pass sees the total.
        need = tl.where(need == 0, tl.maximum(wanted, 1), need)
        low, high, reached = _halve(low, high, reached, need, first, from_first)
        low, high, reached = _halve(low, high, reached, need, second, from_second)
        low, high, reached = _halve(low, high, reached, need, third, from_third)
        low = tl.where(on, tl.maximum(low, tl.min(least, 1, keep_dims=True)), floor)
        high = tl.where(on, tl.minimum(high, tl.max(most, 1, keep_dims=True)), floor)
        going = tl.max((low < high).to(tl.int32))
    return low, tl.where(on, reached - need, 0)


@triton.jit
def _halve(low, high, reached, need, pivot, weights):
    """The side of a pivot that holds the cut, given the weights from the pivot up."""
    weight = tl.sum(weights, 1, keep_dims=True).to(tl.int64)
    enough = weight >= need
    high = tl.where(enough, high, tl.minimum(high, pivot - 1))
    return tl.where(enough, pivot, low), high, tl.where(enough, weight, reached)


@triton.jit(do_not_specialize=["logits", "row_stride", "rows", "width", "filters", "mask"])
def keep_mask_kernel(
    logits, row_stride, column_stride, rows, width, filters, unit, mask,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    real_row = row < rows
    source = (logits + row * row_stride, column_stride, real_row, width)
    temperature = tl.load(filters + 4 * row, real_row, other=0.0)
    top_k = tl.load(filters + 4 * row + 1, real_row, other=0.0)
    top_p = tl.load(filters + 4 * row + 2, real_row, other=1.0)
    min_p = tl.load(filters + 4 * row + 3, real_row, other=0.0)

    highest = tl.full((ROWS, COLUMNS), _NO_KEY, tl.int32)
    start = 0
    while start < width:
        highest = tl.maximum(highest, _load_keys(source, start + tl.arange(0, COLUMNS)[None, :]))
        start += COLUMNS
    top = tl.max(highest, 1, keep_dims=True)
    filtered = (temperature >= _GREEDY_BELOW) & (top > _NO_KEY)
    top = tl.maximum(top, -_LARGEST_KEY)
    temperature = tl.where(filtered, tl.minimum(temperature, -_LOWEST), 1.0).to(tl.float64)
    # 2 / ln 2 turns half a gap into a power of two. No filter tells powers below -288 apart.
    slope = (2.8853900817779268 / temperature).to(tl.float32)
    widest_gap = tl.maximum(temperature * -100.0, _LOWEST).to(tl.float32)
    scaling = (_half_logit(top), slope, widest_gap, unit)

    floor = tl.full((ROWS, 1), -_LARGEST_KEY, tl.int32)
    on = filtered & (top_k >= 1) & (top_k < width)
    top_k = tl.where(on, top_k, 1.0)
    floor, _ = _search(source, scaling, floor, top, on, top_k, False, ROWS, COLUMNS)
    on = filtered & (top_p < 1)
    top_p = tl.where(on & (top_p > 0), top_p, 0.0)
    floor, spare = _search(source, scaling, floor, top, on, top_p, True, ROWS, COLUMNS)
    dropped = (spare // tl.maximum(_weight(floor, scaling), 1)).to(tl.int32)
    on = filtered & (min_p > 0)
    log_min_p = tl.log2(tl.where(on, tl.minimum(min_p, 1.0), 1.0).to(tl.float64))
    least_power = tl.where(on, log_min_p.to(tl.float32), _LOWEST)

    start = 0
    while start < width:
        column = start + tl.arange(0, COLUMNS)[None, :]
        key = _load_keys(source, column)
        tied = (key == floor).to(tl.int32)
        keep = (key > floor) | ((key == floor) & (tl.cumsum(tied, 1) > dropped))
        dropped -= tl.sum(tied, 1, keep_dims=True)
        keep &= _power(key, scaling) >= least_power
        tl.store(mask + row * width + column, keep, real_row & (column < width))
        start += COLUMNS


def keep_mask(logits: torch.Tensor, given: dict[str, _arguments.Parameter | None]) -> torch.Tensor:
    """`given` holds temperature, top_k, top_p and min_p, in that order."""
    rows, vocab = logits.shape
    filters = logits.new_empty((rows, 4), dtype=torch.float32)
    for place, (name, value) in zip(filters.unbind(1), given.items(), strict=True):
        if isinstance(value, torch.Tensor) and not value.is_cpu:
            # Checking its values would wait for the device. The kernel is safe for any.
            _arguments.check_length(name, value.shape, rows)
            place.copy_(value.detach().reshape(-1))
            continue
        values = _arguments.on_host(name, value, rows)
        _arguments.check_range(name, values)
        values = values.clip(_mass.LOWEST, -_mass.LOWEST)
        if rows and (values == values[0]).all():
            place.fill_(float(values[0]))  # Unlike a copy from the host, a graph can capture this.
        else:
            place.copy_(torch.from_numpy(values))
    mask = logits.new_empty((rows, vocab), dtype=torch.bool)
    launch(keep_mask_kernel, logits, rows, vocab, filters, 2.0 ** _mass.weight_bits(vocab), mask)
    return mask
