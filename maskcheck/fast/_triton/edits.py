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
def _is_marked(marks, row, width, kind: tl.constexpr, column, wanted):
    word = tl.load(words_of(marks, row, width, kind) + (column >> 5), wanted, other=0)
    return (word >> (column & 31).to(tl.int32) & 1) != 0


@triton.jit
def load_edited(address, wanted, marks, replacements, row, column, width):
    """As `load_logits`, through the edits if there are any."""
    x = load_logits(address, wanted)
    if marks is not None:
        replaced = _is_marked(marks, row, width, REPLACED, column, wanted)
        x = tl.where(replaced, tl.load(replacements + row * width + column, replaced), x)
        x = tl.where(_is_marked(marks, row, width, BANNED, column, wanted), float("-inf"), x)
    return x
