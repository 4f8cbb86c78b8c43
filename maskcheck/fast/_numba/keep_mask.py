"""The keep mask, a row at a time."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch

from maskcheck.fast import _cpu, _mass
from maskcheck.fast._arguments import Filters
from maskcheck.fast._numba import helper, task
from maskcheck.fast._numba.blocks import Row, read_row
from maskcheck.fast._numba.filters import filter_row
from maskcheck.fast._numba.memory import (
    FORMATS,
    INFINITY,
    Pointer,
    float32_row,
    int32,
    pointer,
    take_next,
)
from maskcheck.fast._numba.room import new_room
from maskcheck.fast._numba.vectors import BLOCK
from maskcheck.fast._spare import new_mask


@helper
def _write_row(
    x: Pointer, width: int, maxima: Pointer, floor: Any, dropped: int, keep: Pointer
) -> None:
    """Keeps the finite logits from `floor` up, but for the first `dropped` that equal it."""
    for block in range((width + BLOCK - 1) // BLOCK):
        if maxima[block] < floor:
            continue
        start, stop = block * BLOCK, min(block * BLOCK + BLOCK, width)
        tied = int32(0)
        if dropped:
            for column in range(start, stop):
                tied = int32(tied + (x[column] == floor))
        if 0 < tied <= dropped:
            dropped -= tied
            for column in range(start, stop):
                keep[column] = (x[column] > floor) & (x[column] < INFINITY)
            continue
        for column in range(start, stop):
            keep[column] = (x[column] >= floor) & (x[column] < INFINITY)
        if tied:
            for column in range(start, stop):
                if dropped and x[column] == floor:
                    keep[column] = 0
                    dropped -= 1


@task
def _keep_rows(job: Pointer) -> None:
    """Makes masks until no row is left. `job` is laid out by `_cpu.run_task`."""
    words = numba.carray(job, 10, np.int64)
    rows, logits, kind, row_stride, column_stride, width, table, rounder, mask = words[1:]
    blocks = (width + BLOCK - 1) // BLOCK
    memory, room = new_room(width)
    while True:
        index = take_next(job)
        if index >= rows:
            break
        x = float32_row(logits, kind, index * row_stride, column_stride, width, room.copy)
        row = Row(x, width, blocks, room.maxima, room.copy, room.is_copied)
        keep = mask + index * width
        read_row(row, keep)
        kept = filter_row(row, pointer(table + 32 * index, np.float64), np.float32(rounder), room)
        _write_row(x, width, room.maxima, kept.floor, kept.dropped, pointer(keep, np.uint8))
    memory[0] = 0


def masker(
    shape: torch.Size, strides: tuple[int, ...], dtype: torch.dtype, filters: Filters
) -> Callable[[torch.Tensor], torch.Tensor]:
    """A function from logits of this kind to their mask."""
    (rows, width), task = shape, _keep_rows.ctypes
    table = filters.table
    settings = FORMATS[dtype], *strides, width, table.data_ptr(), int(_mass.rounder(width))

    # The default keeps the table alive for as long as the kernel may read it.
    def mask_of(logits: torch.Tensor, _: torch.Tensor = table) -> torch.Tensor:
        mask = new_mask(logits)
        _cpu.run_task(task, rows, 4 * width, logits.data_ptr(), *settings, mask.data_ptr())
        return mask

    return mask_of
