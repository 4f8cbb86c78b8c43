"""Packed token bitmasks: token t is bit t % 32 of int32 word t // 32, and 1 is allowed."""

import functools
import math
import sys
from collections.abc import Sequence

import numpy as np
import torch

from maskcheck.fast._arguments import DTYPES, Array, Backend, describe, wants_triton, whole_number
from maskcheck.fast._passes import blocks

# The integer type of the same size, and the bits of the significand.
_BITS = {
    torch.float32: (torch.int32, 0x7FFFFF),
    torch.float16: (torch.int16, 0x3FF),
    torch.bfloat16: (torch.int16, 0x7F),
}


def _check_words(name: str, words: torch.Tensor, dims: tuple[int, ...]) -> None:
    if not isinstance(words, torch.Tensor) or words.dtype != torch.int32 or words.dim() not in dims:
        shapes = " or ".join("[words]" if dim == 1 else "[rows, words]" for dim in dims)
        raise ValueError(f"{name} must be an int32 tensor of shape {shapes}, got {describe(words)}")


def _bytes(words: torch.Tensor) -> torch.Tensor:
    if words.stride(1) != 1:
        words = words.new_empty(words.shape).copy_(words)
    return words.view(torch.uint8)


def rows_have_valid_token(
    bitmask: torch.Tensor, vocab_size: int, *, backend: Backend | None = None
) -> torch.Tensor:
    """For each row of `[rows, words]`, whether it allows a token below `vocab_size`."""
    _check_words("bitmask", bitmask, (2,))
    vocab_size = whole_number("vocab_size", vocab_size, least=0)
    if vocab_size > 32 * bitmask.shape[1]:
        raise ValueError(
            f"vocab_size {vocab_size} needs {-(-vocab_size // 32)} words a row, "
            f"got {bitmask.shape[1]}"
        )
    if wants_triton(backend):
        from maskcheck.fast._triton.bitmask import rows_valid

        return rows_valid(bitmask, vocab_size)
    full, tail = divmod(vocab_size, 32)
    if full and len(bitmask):
        # A maximum is vectorised and `any` is not. Bytes have no sign to hide a bit behind.
        valid = _bytes(bitmask[:, :full]).amax(1).bool()
    else:
        valid = bitmask.new_zeros(len(bitmask), dtype=torch.bool)
    return valid.logical_or_(bitmask[:, full] & ((1 << tail) - 1)) if tail else valid


def row_has_valid_token(
    row: torch.Tensor, vocab_size: int, *, backend: Backend | None = None
) -> bool:
    """Whether a row of `[words]` allows a token below `vocab_size`."""
    _check_words("row", row, (1,))
    return bool(rows_have_valid_token(row[None], vocab_size, backend=backend))


@functools.cache
def _spread(itemsize: int) -> Array:
    """For each byte, eight integers: 0 for an allowed token, and all ones for a forbidden one."""
    table = [[(byte >> bit & 1) - 1 for bit in range(8)] for byte in range(256)]
    return np.array(table, f"i{itemsize}")


def _forbid(logits: torch.Tensor, words: torch.Tensor, skip: int) -> None:
    """Masks `[rows, n]` logits with the n bits of each row of words that follow `skip` bits."""
    rows, width = logits.shape
    if not logits.is_cpu or logits.requires_grad or sys.byteorder != "little":
        bits = 1 << torch.arange(32, dtype=torch.int32, device=words.device)
        forbidden = (words[:, :, None] & bits == 0).flatten(1)
        logits.masked_fill_(forbidden[:, skip : skip + width], -math.inf)
    elif not (words.numpy() == -1).all():
        # masked_fill_ branches on each token. Here a forbidden logit becomes all ones, and then
        # loses its significand, which leaves -inf.
        integer, significand = _BITS[logits.dtype]
        spread = _spread(integer.itemsize).take(_bytes(words).numpy(), 0, mode="wrap")
        forbidden = torch.from_numpy(spread.reshape(rows, -1)[:, skip : skip + width])
        logits.view(integer).bitwise_or_(forbidden).add_(forbidden, alpha=significand)


def _read_indices(indices: Sequence[int] | torch.Tensor, rows: int) -> list[int]:
    listed = indices.tolist() if isinstance(indices, torch.Tensor) else indices
    if not isinstance(listed, Sequence):
        raise ValueError(f"indices must be a list of row numbers or None, got {describe(indices)}")
    chosen = sorted({whole_number("each of indices", row, least=0) for row in listed})
    if chosen and chosen[-1] >= rows:
        raise ValueError(
            f"indices names row {chosen[-1]}, but logits and bitmask share {rows} rows"
        )
    return chosen


def _runs(rows: list[int]) -> list[slice]:
    """Ascending row numbers as slices, which can be written through."""
    runs: list[slice] = []
    for row in rows:
        start = runs.pop().start if runs and runs[-1].stop == row else row
        runs.append(slice(start, row + 1))
    return runs


def apply_token_bitmask_inplace(
    logits: torch.Tensor,
    bitmask: torch.Tensor,
    *,
    vocab_size: int | None = None,
    indices: Sequence[int] | torch.Tensor | None = None,
    vocab_start: int = 0,
    backend: Backend | None = None,
) -> None:
    """Sets the logits of forbidden tokens to -inf, and changes no other bit.

    Column c holds token `vocab_start + c`, so a shard passes its first column and the whole
    bitmask. Tokens from `vocab_size` up, and those past the bitmask, are left alone. `indices`
    names the rows to mask, the same in both tensors.
    """
    if (
        not isinstance(logits, torch.Tensor)
        or logits.dtype not in DTYPES
        or not 0 < logits.dim() < 3
    ):
        raise ValueError(
            "logits must be a float32, float16 or bfloat16 tensor of shape [vocab] or "
            f"[rows, vocab], got {describe(logits)}"
        )
    _check_words("bitmask", bitmask, (1, 2))
    logits, bitmask = (x if x.dim() == 2 else x[None] for x in (logits, bitmask))
    if indices is None and len(logits) != len(bitmask):
        raise ValueError(f"logits has {len(logits)} rows, but bitmask has {len(bitmask)}")
    start = whole_number("vocab_start", vocab_start, least=0)
    stop = min(start + logits.shape[1], 32 * bitmask.shape[1])
    if vocab_size is not None:
        stop = min(stop, whole_number("vocab_size", vocab_size, least=0))
    rows, triton = min(len(logits), len(bitmask)), wants_triton(backend)
    # Reading the values of a device tensor would wait for the device.
    unread = triton and isinstance(indices, torch.Tensor) and not indices.is_cpu
    chosen = None if indices is None or unread else _read_indices(indices, rows)
    if stop <= start or not rows:
        return
    logits = logits[:rows, : stop - start]
    words = bitmask[:rows, start // 32 : -(-stop // 32)].to(logits.device)
    if triton:
        from maskcheck.fast._triton.bitmask import forbid

        forbid(logits, words, start % 32, indices if unread else chosen)
        return
    for run in [slice(None)] if chosen is None else _runs(chosen):
        run_logits, run_words = logits[run], words[run]
        for block in blocks(run_logits):
            _forbid(run_logits[block], run_words[block], start % 32)
