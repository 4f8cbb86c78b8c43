"""Packed token bitmasks: token t is bit t % 32 of int32 word t // 32, and 1 is allowed."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from maskcheck.fast._arguments import DTYPES, Array, describe, whole_number
from maskcheck.fast._backends import Backend, check_backend, choose_backend, kernels
from maskcheck.fast._operators import is_traced, register
from maskcheck.fast._tensors import row_runs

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


def _read_vocab_size(vocab_size: int, words: int) -> int:
    vocab_size = whole_number("vocab_size", vocab_size, least=0)
    if vocab_size > 32 * words:
        raise ValueError(
            f"vocab_size {vocab_size} needs {-(-vocab_size // 32)} words a row, got {words}"
        )
    return vocab_size


def rows_have_valid_token(
    bitmask: torch.Tensor, vocab_size: int, *, backend: Backend | None = None
) -> torch.Tensor:
    """For each row of `[rows, words]`, whether it allows a token below `vocab_size`."""
    _check_words("bitmask", bitmask, (2,))
    vocab_size = _read_vocab_size(vocab_size, bitmask.shape[1])
    check_backend(backend)
    run = torch.ops.maskcheck.rows_have_valid_token if is_traced(bitmask) else _rows_valid
    valid: torch.Tensor = run(bitmask, vocab_size, backend)
    return valid


def _rows_valid(bitmask: torch.Tensor, vocab_size: int, backend: str | None) -> torch.Tensor:
    backend = choose_backend(backend, bitmask)
    if backend != "torch":
        valid: torch.Tensor = kernels(f"_{backend}.bitmask").rows_valid(bitmask, vocab_size)
        return valid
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
    if not is_traced(row) and choose_backend(backend, row) == "numba":
        # Making a tensor for the answer would take longer than finding it.
        vocab_size = _read_vocab_size(vocab_size, row.shape[0])
        return bool(kernels("_numba.bitmask").row_valid(row.data_ptr(), row.stride(0), vocab_size))
    return cast(bool, rows_have_valid_token(row[None], vocab_size, backend=backend).item())


@functools.cache
def _spread(itemsize: int) -> Array:
    """For each byte, eight integers: 0 for an allowed token, and all ones for a forbidden one."""
    table = [[(byte >> bit & 1) - 1 for bit in range(8)] for byte in range(256)]
    return np.array(table, f"i{itemsize}")


def _forbid(logits: torch.Tensor, words: torch.Tensor, skip: int) -> None:
    """Masks `[rows, n]` logits with the n bits of each row of words that follow `skip` bits."""
    rows, width = logits.shape
    if not logits.is_cpu or sys.byteorder != "little":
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
    check_backend(backend)
    logits = logits if logits.dim() == 2 else logits[None]
    bitmask = bitmask if bitmask.dim() == 2 else bitmask[None]
    (rows, width), (bitmask_rows, words) = logits.shape, bitmask.shape
    if indices is None and rows != bitmask_rows:
        raise ValueError(f"logits has {rows} rows, but bitmask has {bitmask_rows}")
    start = whole_number("vocab_start", vocab_start, least=0)
    stop = min(start + width, 32 * words)
    if vocab_size is not None:
        stop = min(stop, whole_number("vocab_size", vocab_size, least=0))

    # Autograd cannot see into a kernel. So it masks zeros, and torch copies that to the logits.
    # A graph does the same: under dynamic shapes, the Inductor of torch 2.13 drops the offset of
    # a view that an operator writes to, and another row would be masked.
    traced = is_traced(logits)
    target = torch.zeros_like(logits) if traced or logits.requires_grad else logits
    if not traced:
        _apply(target, bitmask, indices, start, stop, backend)
    else:
        if indices is not None and not isinstance(indices, torch.Tensor):
            indices = torch.tensor(indices, dtype=torch.int64, device="cpu")
        operators = torch.ops.maskcheck
        operator = operators.apply_token_bitmask_inplace
        if indices is not None and (backend != "triton" or indices.is_cpu):
            operator = operators.apply_token_bitmask_to_checked_rows
        operator(target, bitmask, indices, start, stop, backend)
    if target is not logits:
        logits.masked_fill_(target != 0, -math.inf)


def _apply(
    logits: torch.Tensor,
    bitmask: torch.Tensor,
    indices: Sequence[int] | torch.Tensor | None,
    start: int,
    stop: int,
    backend: str | None,
) -> None:
    """Masks the tokens from `start`, which is in column 0, up to `stop`."""
    backend = choose_backend(backend, logits)
    rows = min(logits.shape[0], bitmask.shape[0])
    # Reading the values of a device tensor would wait for the device.
    unread = backend == "triton" and isinstance(indices, torch.Tensor) and not indices.is_cpu
    chosen = None if indices is None or unread else _read_indices(indices, rows)
    if stop <= start or not rows or chosen == []:
        return
    # A stride of 0 makes tokens share memory, which torch knows when to refuse.
    if backend == "numba" and 0 not in logits.stride():
        on_host = bitmask if bitmask.is_cpu else bitmask.cpu()
        kernels("_numba.bitmask").forbid(logits, on_host, start, stop - start, chosen)
        return
    logits = logits[:rows, : stop - start]
    words = bitmask[:rows, start // 32 : -(-stop // 32)]
    if backend == "triton":
        kernels("_triton.bitmask").forbid(logits, words, start % 32, indices if unread else chosen)
        return
    words = words.to(logits.device)
    for run in [slice(None)] if chosen is None else _runs(chosen):
        run_logits, run_words = logits[run], words[run]
        for block in row_runs(run_logits):
            _forbid(run_logits[block], run_words[block], start % 32)


def _apply_operator(
    logits: torch.Tensor,
    bitmask: torch.Tensor,
    indices: torch.Tensor | None,
    start: int,
    stop: int,
    backend: str | None,
) -> None:
    _apply(logits, bitmask, indices, start, stop, backend)


def _one_flag_a_row(bitmask: torch.Tensor, *_: object) -> torch.Tensor:
    return bitmask.new_empty(bitmask.shape[0], dtype=torch.bool)


register("rows_have_valid_token", _rows_valid, _one_flag_a_row)
register("apply_token_bitmask_inplace", _apply_operator, lambda *_: None, mutates=["logits"])
register(
    "apply_token_bitmask_to_checked_rows",
    _apply_operator,
    lambda *_: None,
    mutates=["logits"],
    waits=True,
)
