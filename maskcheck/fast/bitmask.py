"""Packed token bitmasks: token t is bit t % 32 of int32 word t // 32, and 1 is allowed."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch

from maskcheck.fast._arguments import describe, whole_number


def _check_words(name: str, words: torch.Tensor, dims: int) -> None:
    if not isinstance(words, torch.Tensor) or words.dtype != torch.int32 or words.dim() != dims:
        shape = "[words]" if dims == 1 else "[rows, words]"
        raise ValueError(f"{name} must be an int32 tensor of shape {shape}, got {describe(words)}")


def rows_have_valid_token(bitmask: torch.Tensor, vocab_size: int) -> torch.Tensor:
    """For each row of `[rows, words]`, whether a token below `vocab_size` is allowed."""
    _check_words("bitmask", bitmask, 2)
    full, tail = divmod(whole_number("vocab_size", vocab_size, least=0), 32)
    if vocab_size > 32 * bitmask.shape[1]:
        raise ValueError(f"vocab_size {vocab_size} does not fit {bitmask.shape[1]} words")
    valid = bitmask[:, :full].any(1)
    return valid | (bitmask[:, full] & ((1 << tail) - 1) != 0) if tail else valid


def row_has_valid_token(row: torch.Tensor, vocab_size: int) -> bool:
    """Whether a row of `[words]` allows a token below `vocab_size`."""
    _check_words("row", row, 1)
    return bool(rows_have_valid_token(row[None], vocab_size))


def apply_token_bitmask_inplace(
    logits: torch.Tensor,
    bitmask: torch.Tensor,
    *,
    vocab_size: int | None = None,
    indices: Sequence[int] | torch.Tensor | None = None,
    vocab_start: int = 0,
) -> None:
    """Sets forbidden tokens to -inf. Column c of the logits is token `vocab_start + c`."""
    _check_words("bitmask", bitmask, 2)
    stop = min(vocab_start + logits.shape[1], 32 * bitmask.shape[1])
    stop = max(vocab_start, stop if vocab_size is None else min(stop, vocab_size))
    tokens = torch.arange(vocab_start, stop, device=logits.device)
    for row in range(len(logits)) if indices is None else indices:
        words = bitmask[row].to(logits.device)[tokens // 32]
        logits[row, : len(tokens)].masked_fill_((words >> tokens % 32) & 1 == 0, -math.inf)
