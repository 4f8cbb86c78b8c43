"""Kernels for packed bitmasks."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from collections.abc import Sequence

import torch
import triton
import triton.language as tl

from maskcheck.fast._arguments import describe
from maskcheck.fast._tensors import to_device
from maskcheck.fast._triton import GPU_LIST_TILE, GPU_TILE, launch, tile


@triton.jit(do_not_specialize=["words", "row_stride", "rows", "width", "last_bits", "valid"])
def rows_valid_kernel(
    words, row_stride, column_stride, rows, width, last_bits, valid,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    seen = tl.zeros((ROWS, COLUMNS), tl.int32)
    start = 0
    while start < width:
        column = start + tl.arange(0, COLUMNS)[None, :]
        address = words + row * row_stride + column.to(tl.int64) * column_stride
        word = tl.load(address, (row < rows) & (column < width), other=0)
        seen |= tl.where(column == width - 1, word & last_bits, word)
        start += COLUMNS
    tl.store(valid + row, tl.max((seen != 0).to(tl.int32), 1, keep_dims=True) != 0, row < rows)


@triton.jit(
    do_not_specialize=[
        "logits", "row_stride", "rows", "width", "words", "words_row_stride",
        "words_column_stride", "skip", "indices", "row_count",
    ]
)  # fmt: skip
def forbid_kernel(
    logits, row_stride, column_stride, rows, width,
    words, words_row_stride, words_column_stride, skip, indices, row_count,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    program, across = tl.program_id(0).to(tl.int64), tl.cdiv(width, COLUMNS)
    row = program // across * ROWS + tl.arange(0, ROWS)[:, None]
    column = program % across * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    if indices is not None:
        row = tl.load(indices + row, row < rows, other=-1)
    inside = (row >= 0) & (row < row_count) & (column < width)
    bit = column + skip
    address = words + row * words_row_stride + (bit >> 5) * words_column_stride
    allowed = tl.load(address, inside, other=-1) >> (bit & 31).to(tl.int32) & 1
    lowest = tl.full((ROWS, COLUMNS), float("-inf"), tl.float32)
    tl.store(logits + row * row_stride + column * column_stride, lowest, inside & (allowed == 0))


def rows_valid(bitmask: torch.Tensor, vocab_size: int) -> torch.Tensor:
    valid = bitmask.new_zeros(len(bitmask), dtype=torch.bool)
    last_bits = (1 << vocab_size % 32) - 1 or -1
    rows, words = len(bitmask), -(-vocab_size // 32)
    height, columns = tile(rows, words, GPU_LIST_TILE)
    arguments = (bitmask, *bitmask.stride(), rows, words, last_bits, valid)
    launch(rows_valid_kernel, bitmask, -(-rows // height), *arguments, ROWS=height, COLUMNS=columns)
    return valid


def forbid(
    logits: torch.Tensor,
    words: torch.Tensor,
    skip: int,
    indices: Sequence[int] | torch.Tensor | None,
) -> None:
    """A row number in a device tensor that is out of range is passed over."""
    words = to_device(words, logits)
    rows, width = logits.shape
    count = rows
    if isinstance(indices, torch.Tensor) and (
        indices.dim() != 1 or indices.dtype not in (torch.int32, torch.int64)
    ):
        raise ValueError(f"indices must be an integer tensor of shape [n], got {describe(indices)}")
    if indices is not None:
        if not isinstance(indices, torch.Tensor):
            indices = torch.tensor(indices, dtype=torch.int64, device="cpu")
        indices = to_device(indices.long(), logits).contiguous()
        count = len(indices)
    height, columns = tile(count, width, GPU_TILE)
    programs = -(-count // height) * -(-width // columns)
    arguments = (*logits.stride(), count, width, words, *words.stride(), skip, indices, rows)
    launch(forbid_kernel, logits, programs, logits, *arguments, ROWS=height, COLUMNS=columns)
    # Autograd must learn of the write, in case it saved these logits for a backward pass.
    torch.autograd.graph.increment_version(logits)
