"""Passes over whole rows, shaped by what is quick on a CPU. Per-row values live on the host."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from maskcheck.fast._arguments import Array

ELEMENTS_PER_THREAD = 1 << 17
HUGE_PAGE = 1 << 21


def column(values: Array, like: torch.Tensor) -> torch.Tensor:
    """One host value per row as `[rows, 1]`, on the device of `like`."""
    return torch.from_numpy(values[:, None]).to(like.device)


def host(x: torch.Tensor) -> Array:
    return x.cpu().numpy()


def subset(x: torch.Tensor, rows: Array) -> torch.Tensor:
    """The rows that are flagged."""
    return x if rows.all() else x.index_select(0, column(np.flatnonzero(rows), x)[:, 0])


@contextlib.contextmanager
def writing(out: torch.Tensor, rows: Array) -> Iterator[torch.Tensor]:
    """A contiguous mask to fill in for the flagged rows of `out`."""
    if rows.all():
        yield out
        return
    part = new_bytes(out[: int(rows.sum())], torch.bool)
    yield part
    out.index_copy_(0, column(np.flatnonzero(rows), out)[:, 0], part)


def finite(x: torch.Tensor) -> torch.Tensor:
    """NaN and +inf become -inf, which is never kept."""
    return x.nan_to_num(-math.inf, -math.inf, -math.inf)


def pad(x: torch.Tensor, width: int) -> torch.Tensor:
    """Fills rows up with -inf, so that every rank sends the same shape."""
    missing = width - x.shape[1]
    return torch.cat([x, x.new_full((len(x), missing), -math.inf)], 1) if missing else x


def new_bytes(like: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """An empty bool or uint8 tensor in the shape of `like`."""
    size = like.numel()
    if not like.is_cpu or size < HUGE_PAGE:
        return like.new_empty(like.shape, dtype=dtype)
    # Faulting in fresh small pages can take longer than the whole mask. NumPy asks for huge ones.
    room = np.empty(size + 2 * HUGE_PAGE, np.uint8)
    start = -room.ctypes.data % HUGE_PAGE
    return torch.from_numpy(room[start : start + size]).view(dtype).view(like.shape)


def blocks(x: torch.Tensor) -> list[slice]:
    """Runs of rows whose temporaries stay in a CPU's cache. Other devices take all at once."""
    rows, width = x.shape
    step = max(rows, 1)
    if x.is_cpu:
        step = torch.get_num_threads() * max(1, ELEMENTS_PER_THREAD // max(width, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def tiles(x: torch.Tensor, scale: int = 1) -> list[tuple[slice, slice]]:
    """Like `blocks`, but a row of over twice a thread's share is cut into runs of columns."""
    rows, width = x.shape
    if not x.is_cpu:
        return [(slice(None), slice(None))]
    threads, share = torch.get_num_threads(), scale * ELEMENTS_PER_THREAD
    height = threads * max(1, share // width)
    run = -(-width // max(1, width * min(rows, height) // (threads * share)))
    return [
        (slice(row, row + height), slice(start, start + run))
        for row in range(0, rows, height)
        for start in range(0, width, run)
    ]


def compare(how: Callable[[Any, Any], Any], x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """`how(x, y)`. On a CPU, NumPy vectorises a comparison and torch does not."""
    flags: torch.Tensor = torch.from_numpy(how(x.numpy(), y.numpy())) if x.is_cpu else how(x, y)
    return flags


def flag_from(x: torch.Tensor, floor: torch.Tensor, out: torch.Tensor) -> None:
    """Writes `x >= floor`, for a float32 column of floors."""
    if not x.is_cpu:
        torch.ge(x, floor, out=out)
        return
    for rows in [slice(None)] if x.dtype == torch.float32 else blocks(x):
        np.greater_equal(x[rows].float().numpy(), floor[rows].numpy(), out=out[rows].numpy())


def true_places(flags: torch.Tensor) -> Array:
    """The flat indices of the true flags, in order."""
    if not flags.is_cpu:
        return host(flags.reshape(-1).nonzero()[:, 0])
    # NumPy skips runs of zeros, where torch visits each twice. Eight at a time is quicker still.
    flat = flags.numpy().ravel()
    if len(flat) % 8 == 0:
        words = flat.view(np.uint64)
        hit = np.flatnonzero(words != 0)
        if 8 * len(hit) < len(words):
            places = np.flatnonzero(words[hit].view(bool))
            found: Array = (hit[places >> 3] << 3) + (places & 7)
            return found
    return np.flatnonzero(flat)


def positions(flags: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
    """The flat indices of the true flags of `[rows, n]` in order, and how many each row has."""
    if not flags.is_cpu:
        return flags.reshape(-1).nonzero()[:, 0], flags.sum(1).tolist()
    found = true_places(flags)
    edges = found.searchsorted(np.arange(len(flags) + 1) * flags.shape[1])
    return torch.from_numpy(found), (edges[1:] - edges[:-1]).tolist()
