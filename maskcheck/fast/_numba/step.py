"""A token for each row, for both `Sampler` and `sample_tokens`. One compilation serves the two."""

import array
from collections.abc import Sequence

import numba
import numpy as np
import torch

from maskcheck.fast import _cpu, _mass
from maskcheck.fast._arguments import Filters
from maskcheck.fast._backends import is_plain_memory
from maskcheck.fast._draw import Stream
from maskcheck.fast._numba import task
from maskcheck.fast._numba.blocks import Row, read_row
from maskcheck.fast._numba.draw import NO_TOKEN, draw_row, seeded_coin
from maskcheck.fast._numba.memory import (
    FORMATS,
    ZERO,
    Pointer,
    float32_row,
    int64,
    pointer,
    take_next,
)
from maskcheck.fast._numba.room import new_room
from maskcheck.fast._numba.slots import (
    POSITION,
    RESTRICTED,
    SEED,
    addresses,
    commit,
    edit_row,
    restrict,
    slot_at,
)
from maskcheck.fast._numba.vectors import BLOCK
from maskcheck.fast._step import eager
from maskcheck.fast._step.state import State

_SAMPLE: int = int64(Stream.SAMPLE)
_CPU = torch.device("cpu")


@task
def _sample_rows(job: Pointer) -> None:
    """Draws until no row is left. `job` is laid out by `_cpu.run_task`.

    With `slot_count` slots, `tables` is the sampler's state and `keys` holds each row's slot. With
    none, `tables` is `Filters.table`, and `keys` holds coins, or seeds if there are `positions`.
    """
    words = numba.carray(job, 13, np.int64)
    rows, logits, kind, row_stride, column_stride, width, rounder = words[1:8]
    slot_count, tables, keys, positions, tokens = words[8:]
    blocks = (width + BLOCK - 1) // BLOCK
    memory, room = new_room(width)

    while True:
        index = take_next(job)
        if index >= rows:
            break
        key, out = pointer(keys, np.int64)[index], pointer(tokens + 8 * index, np.int64)
        if slot_count and not 0 <= key < slot_count:
            out[0] = NO_TOKEN
            continue
        x = float32_row(logits, kind, index * row_stride, column_stride, width, room.copy)
        if slot_count:
            slot = slot_at(pointer(tables, np.int64), key, width)
            filters = slot.numbers
            coin = seeded_coin(slot.integers[SEED], slot.integers[POSITION], _SAMPLE)
            if slot.integers[RESTRICTED]:
                restrict(x, width, slot.allowed, room.copy)
                x = room.copy
        else:
            filters, coin = pointer(tables + 32 * index, np.float64), key
            if positions:
                coin = seeded_coin(key, pointer(positions, np.int64)[index], _SAMPLE)
        row = Row(x, width, blocks, room.maxima, room.copy, room.is_copied)
        read_row(row, ZERO)
        if slot_count:
            edit_row(row, slot)
        out[0] = draw_row(row, filters, coin, np.float32(rounder), room)
        if slot_count and out[0] != NO_TOKEN:
            commit(slot, out[0], width)
    memory[0] = 0


_TASK = _sample_rows.ctypes


def sample_tokens(
    logits: torch.Tensor, filters: Filters, keys: torch.Tensor, positions: torch.Tensor | None
) -> torch.Tensor:
    """`keys` is int64 `[rows]`: the coins, or with `positions`, the seeds."""
    rows, width = logits.shape
    tokens = torch.empty(rows, dtype=torch.int64, device=_CPU)
    # These are held here for as long as the kernel reads them.
    table, keys = filters.table, keys.contiguous()
    positions = None if positions is None else positions.contiguous()
    source = logits.data_ptr(), FORMATS[logits.dtype], *logits.stride(), width
    settings = int(_mass.rounder(width)), 0, table.data_ptr()
    coins = keys.data_ptr(), 0 if positions is None else positions.data_ptr()
    _cpu.run_task(_TASK, rows, 4 * width, *source, *settings, *coins, tokens.data_ptr())
    return tokens


class Stepper:
    def __init__(self, state: State) -> None:
        self._state = state
        self._fallback = eager.Stepper(state)
        self._tables = array.array("q", addresses(state))
        tables = self._tables.buffer_info()[0]
        self._settings = state.vocab, int(_mass.rounder(state.vocab)), state.slots, tables

    def __reduce__(self) -> tuple[type["Stepper"], tuple[State]]:
        """A copy of a sampler must find the addresses of its own state."""
        return Stepper, (self._state,)

    def step(self, slots: Sequence[int] | torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if not is_plain_memory(logits):
            return self._fallback.step(slots, logits)
        keys = array.array("q", slots if type(slots) is list else torch.as_tensor(slots).tolist())
        address, rows = keys.buffer_info()
        tokens = torch.empty(rows, dtype=torch.int64, device=_CPU)
        source = logits.data_ptr(), FORMATS[logits.dtype], *logits.stride()
        rest = address, 0, tokens.data_ptr()
        _cpu.run_task(_TASK, rows, 4 * self._state.vocab, *source, *self._settings, *rest)
        return tokens
