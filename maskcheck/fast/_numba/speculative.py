"""Verifies drafts, a request at a time. Only the rows that decide its tokens are read."""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch

from maskcheck.fast import _cpu, _draw, _mass
from maskcheck.fast._numba import helper, inlined, task
from maskcheck.fast._numba.draw import NO_TOKEN, place_at, run_at, seeded_coin
from maskcheck.fast._numba.memory import (
    FORMATS,
    INFINITY,
    ZERO,
    Pointer,
    as_bits,
    as_float,
    float32_row,
    int32,
    int64,
    pointer,
    take_next,
)
from maskcheck.fast._numba.room import RUN, Room, new_room
from maskcheck.fast._numba.weights import add_up

_ACCEPT, _RESAMPLE = int64(_draw.Stream.ACCEPT), int64(_draw.Stream.RESAMPLE)
_UNIFORM_SHIFT = _draw.COIN_BITS - _draw.UNIFORM_BITS
_UNIFORM_STEP = np.float32(2.0**-_draw.UNIFORM_BITS)
_LARGEST = np.finfo(np.float32).max
_NOTHING, _ONE = np.float32(0), np.float32(1)


class Residual(NamedTuple):
    """max(p - q, 0) over a row. In p and q, a negative or NaN probability is 0."""

    p: Pointer
    q: Pointer
    has_q: bool
    without: int
    """A token that weighs nothing, or NO_TOKEN."""
    limit: Any
    """What an infinite probability counts as."""
    width: int


@helper
def _probs(source: Pointer, request: int, slot: int, first: int, count: int, room: Pointer) -> Any:
    """`source` is a tensor's address, its format and its three strides."""
    start = request * source[2] + slot * source[3] + first * source[4]
    return float32_row(source[0], source[1], start, source[4], count, room)


@inlined
def _cleaned(probability: Any, limit: Any) -> Any:
    positive = probability if probability > _NOTHING else _NOTHING
    return positive if positive < limit else limit


@helper
def _fill_run(residual: Residual, run: int, out: Pointer) -> Any:
    """Writes one run of the residual, and returns its largest entry."""
    p, q, has_q, without, limit, width = residual
    start, length = run * RUN, min(RUN, width - run * RUN)
    if has_q:
        for i in range(length):
            left = _cleaned(p[start + i], limit) - _cleaned(q[start + i], limit)
            out[i] = left if left > _NOTHING else _NOTHING
    else:
        for i in range(length):
            out[i] = _cleaned(p[start + i], limit)
    if start <= without < start + length:
        out[without - start] = 0
    largest = int32(0)
    for i in range(length):  # No entry is negative, so the bits are in order, and this vectorises.
        largest = int32(max(largest, as_bits(out[i])))
    return as_float(largest)


@helper
def _first_maximum(residual: Residual, out: Pointer) -> tuple[int, Any]:
    """The token and its entry. NO_TOKEN if no entry is above 0."""
    token, largest = NO_TOKEN, _NOTHING
    for run in range((residual.width + RUN - 1) // RUN):
        in_run = _fill_run(residual, run, out)
        if in_run > largest:
            place = 0
            while out[place] < in_run:
                place += 1
            token, largest = run * RUN + place, in_run
    return token, largest


@helper
def _weigh_run(residual: Residual, run: int, largest: Any, heaviest: Any, out: Pointer) -> int:
    length = min(RUN, residual.width - run * RUN)
    _fill_run(residual, run, out)
    for i in range(length):
        out[i] = out[i] / largest * heaviest
    return add_up(out, length, heaviest)


@inlined
def _draw_from(residual: Residual, largest: Any, heaviest: Any, coin: int, room: Room) -> int:
    total = ZERO
    for run in range((residual.width + RUN - 1) // RUN):
        room.sums[run] = _weigh_run(residual, run, largest, heaviest, room.weights)
        total += room.sums[run]
    run, point = run_at(coin, total, room.sums)
    _weigh_run(residual, run, largest, heaviest, room.weights)
    return run * RUN + place_at(point, room.weights)


@task
def _verify_requests(job: Pointer) -> None:
    """Verifies until no request is left. `job` is laid out by `_cpu.run_task`."""
    words = numba.carray(job, 21, np.int64)
    requests, k, width, weight_bits, drafts, counts, greedy, keys, positions, emitted = words[1:11]
    target = pointer(int64(words.ctypes.data) + 8 * 11, np.int64)
    proposed = pointer(int64(words.ctypes.data) + 8 * 16, np.int64)
    heaviest, has_q, one = np.float32(1 << weight_bits), proposed[0] != 0, int64(1)
    memory, room = new_room(width)

    while True:
        request = take_next(job)
        if request >= requests:
            break
        chain = pointer(drafts + 8 * k * request, np.int64)
        out = pointer(emitted + 8 * (k + 1) * request, np.int64)
        coins = pointer(keys + 8 * (k + 1) * request, np.int64)
        seed = pointer(keys, np.int64)[request]
        position = pointer(positions, np.int64)[request] if positions else ZERO
        count = min(pointer(counts, np.int64)[request], k) if counts else k
        is_greedy = greedy != 0 and pointer(greedy, np.uint8)[request] != 0
        for slot in range(k + 1):
            out[slot] = NO_TOKEN

        slot = ZERO
        while True:
            draft = chain[slot] if slot < count else NO_TOKEN
            if draft >= 0 and not is_greedy:
                p = _cleaned(_probs(target, request, slot, draft, one, room.copy)[0], _LARGEST)
                q = _probs(proposed, request, slot, draft, one, room.copy)[0] if has_q else _ONE
                coin = seeded_coin(seed, position + slot, _ACCEPT) if positions else coins[slot]
                if np.float32(coin >> _UNIFORM_SHIFT) * _UNIFORM_STEP < p / _cleaned(q, _LARGEST):
                    out[slot] = draft
                    slot += 1
                    continue
            row = _probs(target, request, slot, ZERO, width, room.copy)
            whole = Residual(row, row, False, NO_TOKEN, INFINITY if is_greedy else _LARGEST, width)
            residual, largest = whole, _NOTHING
            if draft >= 0 and not is_greedy:
                other = _probs(proposed, request, slot, ZERO, width, room.logits) if has_q else row
                without = NO_TOKEN if has_q else draft
                residual = Residual(row, other, has_q, without, _LARGEST, width)
                _, largest = _first_maximum(residual, room.weights)
            # Where p and q differ only by rounding, a rejection can leave nothing. Then p stands.
            if largest == 0:
                residual = whole
                out[slot], largest = _first_maximum(whole, room.weights)
            if largest > 0 and not is_greedy:
                coin = seeded_coin(seed, position, _RESAMPLE) if positions else coins[k]
                out[slot] = _draw_from(residual, largest, heaviest, coin, room)
            if not (is_greedy and 0 <= draft == out[slot]):
                break
            slot += 1
    memory[0] = 0


def _source(probs: torch.Tensor | None) -> tuple[int, ...]:
    return (0,) * 5 if probs is None else (probs.data_ptr(), FORMATS[probs.dtype], *probs.stride())


def verify_drafts(
    target_probs: torch.Tensor,
    draft_probs: torch.Tensor | None,
    drafts: torch.Tensor,
    counts: torch.Tensor | None,
    greedy: torch.Tensor | None,
    keys: torch.Tensor,
    positions: torch.Tensor | None,
) -> torch.Tensor:
    """`keys` holds the coins, or with `positions`, the seeds. Integers are int64.

    Every draft in use is below the size of the vocabulary.
    """
    requests, slots, width = target_probs.shape
    emitted = drafts.new_empty((requests, slots))
    given = (drafts, counts, greedy, keys, positions, emitted)
    held = [None if tensor is None else tensor.contiguous() for tensor in given]
    addresses = [0 if tensor is None else tensor.data_ptr() for tensor in held]
    sizes = slots - 1, width, _mass.weight_bits(width)
    sources = *_source(target_probs), *_source(draft_probs)
    _cpu.run_task(_verify_requests.ctypes, requests, 8 * width, *sizes, *addresses, *sources)
    return emitted
