"""Small helpers for tensors. Per-row values live on the host, as NumPy arrays."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from maskcheck.fast._arguments import Array

ELEMENTS_PER_THREAD = 1 << 17


def column(values: Array, like: torch.Tensor) -> torch.Tensor:
    """One host value per row as `[rows, 1]`, on the device of `like`."""
    return torch.from_numpy(values[:, None]).to(like.device)


def host(x: torch.Tensor) -> Array:
    return x.cpu().numpy()


def to_device(values: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """`values` on the device of `like`, without waiting for the work that is queued there."""
    if values.is_cpu and like.is_cuda:
        # Only a copy from pinned memory is queued. It is ours, so the caller may reuse theirs.
        pinned = torch.empty(values.shape, dtype=values.dtype, device="cpu", pin_memory=True)
        values = pinned.copy_(values)
    return values.to(like.device, non_blocking=like.is_cuda)


def subset(x: torch.Tensor, rows: Array) -> torch.Tensor:
    """The rows that are flagged."""
    return x if rows.all() else x.index_select(0, column(np.flatnonzero(rows), x)[:, 0])


@contextlib.contextmanager
def writing(out: torch.Tensor, rows: Array) -> Iterator[torch.Tensor]:
    """A contiguous mask to fill in for the flagged rows of `out`."""
    if rows.all():
        yield out
        return
    part = out.new_empty((int(rows.sum()), out.shape[1]))
    yield part
    out.index_copy_(0, column(np.flatnonzero(rows), out)[:, 0], part)


def finite(x: torch.Tensor) -> torch.Tensor:
    """NaN and +inf become -inf, which is never kept."""
    return x.nan_to_num(-math.inf, -math.inf, -math.inf)


def pad(x: torch.Tensor, width: int) -> torch.Tensor:
    """Fills rows up with -inf, so that every rank sends the same shape."""
    missing = width - x.shape[1]
    return torch.nn.functional.pad(x, (0, missing), value=-math.inf) if missing else x


def row_runs(x: torch.Tensor) -> list[slice]:
    """Runs of rows whose temporaries stay in a CPU's cache. Other devices take all at once."""
    rows, width = x.shape
    step = max(rows, 1)
    if x.is_cpu:
        step = torch.get_num_threads() * max(1, ELEMENTS_PER_THREAD // max(width, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def column_runs(x: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Cuts up rows that are too long for a CPU's cache even one at a time."""
    return x.chunk(max(1, x.shape[1] // ELEMENTS_PER_THREAD), 1) if x.is_cpu else (x,)


def compare(how: Callable[[Any, Any], Any], x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """`how(x, y)`. On a CPU, NumPy vectorises a comparison and torch does not."""
    flags: torch.Tensor = torch.from_numpy(how(x.numpy(), y.numpy())) if x.is_cpu else how(x, y)
    return flags


def true_places(flags: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
    """The flat indices of the true flags of `[rows, n]` in order, and how many each row has."""
    if not flags.is_cpu:
        return flags.reshape(-1).nonzero()[:, 0], flags.sum(1).tolist()
    found = np.flatnonzero(flags.numpy())  # NumPy skips runs of zeros, and torch does not.
    edges = found.searchsorted(np.arange(len(flags) + 1) * flags.shape[1])
    return torch.from_numpy(found), np.diff(edges).tolist()
