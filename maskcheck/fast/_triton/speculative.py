"""Verifies chains of drafts. A request reads only the rows at which its chain stops.

    [first maxima] -> accept -> the largest weight -> weigh each block -> pick the final token

A greedy request reads all its rows for their first maxima, and then needs no weights.
"""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import torch
import triton
import triton.language as tl

from maskcheck.fast import _draw, _mass
from maskcheck.fast._tensors import to_device
from maskcheck.fast._triton import GPU_TILE, launch, launch_rows, tile
from maskcheck.fast._triton.coins import COIN_BITS, NO_TOKEN, per_row, toss
from maskcheck.fast._triton.sample import find_block, find_token
from maskcheck.fast._triton.tiles import BLOCK, LOWEST, locate_blocks, own_rows, sum_by_block, widen

# A request's verdict is VERDICT int32 numbers.
ACCEPTED = tl.constexpr(0)
REJECTED = tl.constexpr(1)
"""1 if a draft was rejected, and 0 if the drafts ran out."""
DRAWS = tl.constexpr(2)
"""1 if the final token is drawn, and 0 for a greedy request."""
LARGEST_TARGET, LARGEST_RESIDUAL = tl.constexpr(3), tl.constexpr(4)
"""The bits of float32 numbers that are not negative, which order as the numbers do."""
VERDICT = tl.constexpr(5)

_FLOAT32_BITS = tl.constexpr(24)
_COINS = tl.constexpr(2.0**_draw.COIN_BITS)
_UNIFORM_UNIT = tl.constexpr(2.0**-24)

# `p` is the target's probabilities and `q` the draft's. Each comes with its three strides.
_kernel = triton.jit(
    do_not_specialize=["rows", "k", "vocab", "p_request", "p_slot", "q_request", "q_slot"]
)


@triton.jit
def _load_weights(address, wanted):
    """In float32 and finite. What is not wanted, negative or NaN is 0."""
    x = widen(tl.load(address, wanted))
    return tl.where(wanted & (x > 0), tl.minimum(x, -LOWEST), 0.0)


@_kernel
def first_maxima_kernel(
    rows, k, vocab, p, p_request, p_slot, p_token, greedy, best,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Here a row is one slot of one request. One with no probability above 0 gets NO_TOKEN."""
    row = own_rows(rows, ROWS)
    request, slot = row // (k + 1), row % (k + 1)
    is_greedy = tl.load(greedy + request) != 0
    if tl.max(is_greedy.to(tl.int32)) > 0:
        probs = p + request * p_request + slot * p_slot
        # Two float64 numbers may differ, and be equal in float32.
        exact: tl.constexpr = p.dtype.element_ty == tl.float64
        highest = tl.zeros((ROWS, COLUMNS), tl.float64 if exact else tl.float32)
        found_at = tl.zeros((ROWS, COLUMNS), tl.int32)
        start = 0
        while start < vocab:
            column = start + tl.arange(0, COLUMNS)[None, :]
            wanted = is_greedy & (column < vocab)
            x = tl.load(probs + column.to(tl.int64) * p_token, wanted)
            if not exact:
                x = widen(x)
            higher = wanted & (x > highest)
            highest, found_at = tl.where(higher, x, highest), tl.where(higher, column, found_at)
            start += COLUMNS
        top = tl.max(highest, 1, keep_dims=True)
        first = tl.min(tl.where(highest == top, found_at, vocab), 1, keep_dims=True)
        tl.store(best + row, tl.where(top > 0, first, NO_TOKEN))


@triton.jit
def _load_coins(coins, wanted):
    """The caller's uniforms become coins as they are read."""
    coin = tl.load(coins, wanted, other=0)
    if coin.dtype == tl.float32:
        uniform = tl.where(coin > 0, tl.minimum(coin, 1.0), 0.0)
        scaled = (uniform * _COINS).to(tl.int64)
        result = tl.where(uniform < 1, scaled, scaled - 1)
    else:
        result = coin
    return result


@_kernel
def accept_kernel(
    rows, k, vocab, p, p_request, p_slot, p_token, q, q_request, q_slot, q_token, drafts, verdicts,
    num_drafts, coins, greedy, best, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """A draft that is past the vocabulary has no probability, and so is rejected."""
    row = own_rows(rows, ROWS)
    used = tl.zeros((ROWS, 1), tl.int64) + k
    if num_drafts is not None:
        used = tl.minimum(tl.maximum(tl.load(num_drafts + row), 0), used)
    is_greedy = tl.zeros((ROWS, 1), tl.int1)
    if greedy is not None:
        is_greedy = tl.load(greedy + row) != 0
    accepted = used
    start = 0
    while start < k:
        slot = (start + tl.arange(0, COLUMNS)[None, :]).to(tl.int64)
        draft = tl.load(drafts + row * k + slot, slot < k, other=-1).to(tl.int64)
        real = (draft >= 0) & (draft < vocab) & (slot < used)
        ratio = _load_weights(p + row * p_request + slot * p_slot + draft * p_token, real)
        if q is not None:
            proposed = _load_weights(q + row * q_request + slot * q_slot + draft * q_token, real)
            ratio = tl.div_rn(ratio, proposed)  # Triton's plain division is approximate.
        coin = _load_coins(coins + row * (k + 1) + slot, real)
        uniform = (coin >> (COIN_BITS - _FLOAT32_BITS)).to(tl.float32) * _UNIFORM_UNIT
        passes = uniform < ratio
        if greedy is not None:
            first_maximum = tl.load(best + row * (k + 1) + slot, real & is_greedy, other=NO_TOKEN)
            passes = tl.where(is_greedy, draft == first_maximum, passes)
        used = tl.min(tl.where(draft < 0, tl.minimum(slot, used), used), 1, keep_dims=True)
        stops = tl.where(real & passes, accepted, tl.minimum(slot, accepted))
        accepted = tl.min(stops, 1, keep_dims=True)
        start += COLUMNS
    verdict, zero = verdicts + row * VERDICT, tl.zeros((ROWS, 1), tl.int32)
    tl.store(verdict + ACCEPTED, accepted.to(tl.int32))
    tl.store(verdict + REJECTED, (accepted < used).to(tl.int32))
    tl.store(verdict + DRAWS, tl.where(is_greedy, 0, 1))
    tl.store(verdict + LARGEST_TARGET, zero)
    tl.store(verdict + LARGEST_RESIDUAL, zero)


@triton.jit
def _target_and_residual(
    row, column, k, vocab, p, p_request, p_slot, p_token, q, q_request, q_slot, q_token, drafts,
    verdict,
):  # fmt: skip
    """At the slot where the chain stopped: p, and max(p - q, 0) if that was by a rejection."""
    slot, rejected = tl.load(verdict + ACCEPTED).to(tl.int64), tl.load(verdict + REJECTED) > 0
    wanted = (tl.load(verdict + DRAWS) > 0) & (column < vocab)
    target = _load_weights(p + row * p_request + slot * p_slot + column * p_token, wanted)
    if q is None:
        draft = tl.load(drafts + row * k + slot, rejected, other=-1)
        residual = tl.where(column == draft, 0.0, target)
    else:
        address = q + row * q_request + slot * q_slot + column * q_token
        residual = tl.maximum(target - _load_weights(address, wanted & rejected), 0.0)
    return target, tl.where(rejected, residual, 0.0)


@triton.jit
def _final_weights(target, residual, verdict, unit):
    """Where p and q differ only by rounding, a rejection can leave nothing. Then p stands."""
    of_target, of_residual = tl.load(verdict + LARGEST_TARGET), tl.load(verdict + LARGEST_RESIDUAL)
    largest = tl.where(of_residual > 0, of_residual, of_target).to(tl.float32, bitcast=True)
    weight = tl.where(of_residual > 0, residual, target)
    divisor = tl.broadcast_to(tl.where(largest > 0, largest, 1.0), weight.shape)
    return (tl.div_rn(weight, divisor) * unit).to(tl.int64)


@_kernel
def final_row_kernel(
    rows, k, vocab, p, p_request, p_slot, p_token, q, q_request, q_slot, q_token, drafts, verdicts,
    unit, masses, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """A program takes one tile. It finds the largest weights, or else fills in `masses`."""
    program, across = tl.program_id(0), tl.cdiv(vocab, COLUMNS)
    row = (program // across).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    row, tile = tl.minimum(row, rows - 1), program % across
    column = (tile * COLUMNS + tl.arange(0, COLUMNS)[None, :]).to(tl.int64)
    verdict = verdicts + row * VERDICT
    target, residual = _target_and_residual(
        row, column, k, vocab, p, p_request, p_slot, p_token, q, q_request, q_slot, q_token, drafts,
        verdict,
    )  # fmt: skip
    if masses is None:
        of_target = tl.max(target, 1, keep_dims=True).to(tl.int32, bitcast=True)
        of_residual = tl.max(residual, 1, keep_dims=True).to(tl.int32, bitcast=True)
        tl.atomic_max(verdict + LARGEST_TARGET, of_target, sem="relaxed")
        tl.atomic_max(verdict + LARGEST_RESIDUAL, of_residual, sem="relaxed")
    else:
        weights = _final_weights(target, residual, verdict, unit)
        own, exists = locate_blocks(masses, row, tile, rows, vocab, COLUMNS)
        tl.store(own, sum_by_block(weights, ROWS, COLUMNS), exists)


@_kernel
def emit_kernel(
    rows, k, vocab, p, p_request, p_slot, p_token, q, q_request, q_slot, q_token, drafts, verdicts,
    unit, masses, coins, best, emitted, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = own_rows(rows, ROWS)
    verdict, blocks = verdicts + row * VERDICT, tl.cdiv(vocab, BLOCK)
    accepted, draws = tl.load(verdict + ACCEPTED), tl.load(verdict + DRAWS) > 0
    coin = _load_coins(coins + row * (k + 1) + k, draws)
    block, point, _ = find_block(masses + row * blocks, None, 0, 0, blocks, coin, ROWS, COLUMNS)
    column = block * BLOCK + tl.arange(0, BLOCK)[None, :]
    target, residual = _target_and_residual(
        row, column, k, vocab, p, p_request, p_slot, p_token, q, q_request, q_slot, q_token, drafts,
        verdict,
    )  # fmt: skip
    last = find_token(block, blocks, _final_weights(target, residual, verdict, unit), point)
    if best is not None:
        last = tl.where(draws, last, tl.load(best + row * (k + 1) + accepted))

    start = 0
    while start <= k:
        slot = start + tl.arange(0, COLUMNS)[None, :]
        draft = tl.load(drafts + row * k + slot, slot < accepted, other=NO_TOKEN)
        tl.store(emitted + row * (k + 1) + slot, tl.where(slot == accepted, last, draft), slot <= k)
        start += COLUMNS


def _first_maxima(target_probs: torch.Tensor, greedy: torch.Tensor) -> torch.Tensor:
    requests, slots, vocab = target_probs.shape
    best = target_probs.new_empty((requests, slots), dtype=torch.int32)
    rows = requests * slots
    height, columns = tile(rows, vocab, GPU_TILE)
    arguments = (rows, slots - 1, vocab, target_probs, *target_probs.stride(), greedy, best)
    launch(first_maxima_kernel, best, -(-rows // height), *arguments, ROWS=height, COLUMNS=columns)
    return best


def verify_drafts(
    target_probs: torch.Tensor,
    draft_probs: torch.Tensor | None,
    draft_tokens: torch.Tensor,
    num_drafts: _draw.Integers | None,
    uniforms: torch.Tensor | None,
    seeds: _draw.Integers | None,
    positions: _draw.Integers | None,
    greedy: torch.Tensor | None,
    generator: torch.Generator | None,
) -> torch.Tensor:
    """The shapes and dtypes have been checked."""
    p, (requests, k), vocab = target_probs.detach(), draft_tokens.shape, target_probs.shape[2]
    if num_drafts is not None:
        num_drafts = per_row("num_drafts", num_drafts, p)
    if uniforms is None:
        coins = toss(p, k, _draw.Stream.RESAMPLE, seeds, positions, generator)
    else:
        coins = to_device(uniforms.detach(), p).contiguous()
    emitted = p.new_empty((requests, k + 1), dtype=torch.int64)
    if not requests:
        return emitted
    best = None
    if greedy is not None:
        greedy = to_device(greedy, p).contiguous()
        best = _first_maxima(p, greedy)

    q = None if draft_probs is None or not k else to_device(draft_probs.detach(), p)
    q_strides = (0, 0, 0) if q is None else q.stride()
    drafts = to_device(draft_tokens, p).contiguous()
    verdicts = p.new_empty((requests, VERDICT.value), dtype=torch.int32)
    chains = (k, vocab, p, *p.stride(), q, *q_strides, drafts, verdicts)
    launch_rows(accept_kernel, p, k, *chains, num_drafts, coins, greedy, best)

    unit, blocks = 2.0 ** _mass.weight_bits(vocab), -(-vocab // BLOCK.value)
    masses = p.new_empty((requests, blocks), dtype=torch.int64)
    height, columns = tile(requests, vocab, GPU_TILE)
    tiles = -(-requests // height) * -(-vocab // columns)
    for wanted in (None, masses):
        arguments = (requests, *chains, unit, wanted)
        launch(final_row_kernel, p, tiles, *arguments, ROWS=height, COLUMNS=columns)
    launch_rows(emit_kernel, p, max(blocks, k + 1), *chains, unit, masses, coins, best, emitted)
    return emitted
