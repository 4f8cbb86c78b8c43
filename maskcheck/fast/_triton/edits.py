"""Bans and penalties as an overlay, so that a step neither changes nor copies its logits."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from typing import NamedTuple

import torch
import triton
import triton.language as tl

from maskcheck.fast._triton.tiles import load_logits

BANNED, REPLACED = tl.constexpr(0), tl.constexpr(1)


class Edits(NamedTuple):
    marks: torch.Tensor | None
    """int32 `[rows, 2, words]`: a token bitmask of the BANNED, and one of the REPLACED."""
    replacements: torch.Tensor | None
    """float32 `[rows, vocab]`. Only what is marked as replaced is ever written or read."""


NO_EDITS = Edits(None, None)


def new_edits(x: torch.Tensor) -> Edits:
    """With any contents."""
    rows, width = x.shape
    marks = x.new_empty((rows, 2, -(-width // 32)), dtype=torch.int32)
    return Edits(marks, x.new_empty((rows, width), dtype=torch.float32))


@triton.jit
def words_of(marks, row, width, kind: tl.constexpr):
    return marks + (2 * row + kind) * tl.cdiv(width, 32)


@triton.jit
def mark(marks, row, width, kind: tl.constexpr, token, wanted):
    address = words_of(marks, row, width, kind) + (token >> 5)
    bit = tl.full(address.shape, 1, tl.int32) << (token & 31)
    tl.atomic_or(address, bit, wanted, sem="relaxed")


@triton.jit
def _bits_of(words):
    """A flag for each token of `[rows, n]` words."""
    bits = (words[:, :, None] >> tl.arange(0, 32)[None, None, :]) & 1
    return tl.reshape(bits, (words.shape[0], 32 * words.shape[1])) != 0


@triton.jit
def load_edited(address, wanted, marks, replacements, row, rows, start, width):
    """As `load_logits`, through the edits if there are any.

    The addresses are those of the columns from `start`, which is a multiple of 32.
    """
    x = load_logits(address, wanted)
    if marks is not None:
        word = start // 32 + tl.arange(0, x.shape[1] // 32)[None, :]
        exists = (row < rows) & (word < tl.cdiv(width, 32))
        replaced = tl.load(words_of(marks, row, width, REPLACED) + word, exists, other=0)
        banned = tl.load(words_of(marks, row, width, BANNED) + word, exists, other=0)
        # So a request with no edits pays only for reading its marks.
        if tl.max(((replaced | banned) != 0).to(tl.int32)) > 0:
            column = start + tl.arange(0, x.shape[1])[None, :]
            is_replaced = wanted & _bits_of(replaced)
            x = tl.where(is_replaced, tl.load(replacements + row * width + column, is_replaced), x)
            x = tl.where(_bits_of(banned), float("-inf"), x)
    return x
