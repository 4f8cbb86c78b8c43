"""Finds a cut in a short list of float32 logits, which one program reads again and again."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import triton
import triton.language as tl

from maskcheck.fast._triton.tiles import weight_of


@triton.jit
def to_key(x):
    """An integer in the order of the floats, in which both zeros are 0."""
    bits = x.to(tl.int32, bitcast=True)
    return tl.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


@triton.jit
def from_key(key):
    return (tl.abs(key) | (key >> 31 << 31)).to(tl.float32, bitcast=True)


@triton.jit
def share_of(total, top_p):
    """As `_mass.needed`."""
    return tl.maximum(tl.ceil(total.to(tl.float64) * top_p.to(tl.float64)).to(tl.int64), 1)


@triton.jit
def _halve(low, high, reached, need, pivot, weights):
    """The side of a pivot that holds the cut, given the weights from the pivot up."""
    weight = tl.sum(weights, 1, keep_dims=True).to(tl.int64)
    enough = weight >= need
    high = tl.where(enough, high, tl.minimum(high, pivot - 1))
    return tl.where(enough, pivot, low), high, tl.where(enough, weight, reached)


@triton.jit
def search(
    listed, length, floor, top, on, amount, need, slope, rounder,
    BY_MASS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """The highest logit from which the weight reaches `need`, and the weight to spare.

    Where `need` is 0, it is `amount` tokens, or that share of the mass from `floor` up. A row that
    is not `on` gets its floor. Each pass keeps a quarter of [low, high], and trims that to the
    logits that were seen in it.
    """
    lowest = to_key(floor)
    low, high = lowest, tl.where(on, to_key(top), lowest)
    reached = tl.zeros((ROWS, 1), tl.int64)
    going = tl.max(on.to(tl.int32))  # Triton 3.7 cannot compile the loop if this is a tensor.
    while going != 0:
        span = high.to(tl.int64) - low
        first = (low + (span + 3) // 4).to(tl.int32)
        second = (low + (span + 1) // 2).to(tl.int32)
        third = (low + (3 * span + 3) // 4).to(tl.int32)
        from_low = tl.zeros((ROWS, COLUMNS), tl.int64 if BY_MASS else tl.int32)
        from_first, from_second, from_third = from_low, from_low, from_low
        least = tl.broadcast_to(high, (ROWS, COLUMNS))
        most = tl.broadcast_to(low, (ROWS, COLUMNS))
        start, longest = 0, tl.max(tl.where(on, length, 0))
        while start < longest:
            place = start + tl.arange(0, COLUMNS)[None, :]
            x = tl.load(listed + place, on & (place < length), other=float("-inf"))
            key = to_key(x)
            weight = weight_of(x, top, slope, rounder) if BY_MASS else 1
            from_low += tl.where(key >= low, weight, 0)
            from_first += tl.where(key >= first, weight, 0)
            from_second += tl.where(key >= second, weight, 0)
            from_third += tl.where(key >= third, weight, 0)
            least = tl.where((key >= low) & (key < least), key, least)
            most = tl.where((key <= high) & (key > most), key, most)
            start += COLUMNS
        reached = tl.sum(from_low, 1, keep_dims=True).to(tl.int64)
        if BY_MASS:
            wanted = share_of(reached, amount)
        else:
            wanted = tl.maximum(tl.minimum(reached, amount.to(tl.int64)), 1)
        need = tl.where(need == 0, wanted, need)  # Only the first pass sees the total.
        low, high, reached = _halve(low, high, reached, need, first, from_first)
        low, high, reached = _halve(low, high, reached, need, second, from_second)
        low, high, reached = _halve(low, high, reached, need, third, from_third)
        low = tl.where(on, tl.maximum(low, tl.min(least, 1, keep_dims=True)), lowest)
        high = tl.where(on, tl.minimum(high, tl.max(most, 1, keep_dims=True)), lowest)
        going = tl.max((low < high).to(tl.int32))
    return from_key(low), tl.where(on, reached - need, 0)
