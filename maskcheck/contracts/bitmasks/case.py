"""The cases of the two bitmask contracts."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.case import BatchCase
from maskcheck.batch.logits import FAR, MAX_CELLS, MAX_WIDTH, Logits, gap_fits, noise
from maskcheck.batch.numbers import excerpt

WORDS_WRITTEN_OUT = 8
"""A longer row is stored as a recipe."""


def words_for(tokens: int) -> int:
    return (tokens + 31) // 32


@dataclass(frozen=True)
class BitRecipe:
    """A bitmask row of any length: a fill, with some bits turned over."""

    fill: Literal["zeros", "ones", "random", "sparse", "blocks"] = "zeros"
    seed: int = 0
    flipped: tuple[int, ...] = ()
    """Tokens. One outside the row is left out."""


BitRow = tuple[int, ...] | BitRecipe
"""Signed 32-bit words, or a recipe for them."""


def _check(row: BitRow, words: int) -> None:
    if isinstance(row, tuple) and (len(row) != words or any(w >> 31 not in (0, -1) for w in row)):
        raise ValueError(f"a bitmask row should have {words} signed 32-bit words")


def _filled(row: BitRecipe, words: int) -> NDArray[np.uint32]:
    none, every = np.uint32(0), np.uint32(0xFFFFFFFF)
    if row.fill in ("zeros", "ones"):
        return np.full(words, none if row.fill == "zeros" else every)
    bits = noise(row.seed, words)
    low, high = bits.astype(np.uint32), (bits >> np.uint64(32)).astype(np.uint32)
    if row.fill == "sparse":  # One word in eight has one bit.
        return np.where(high % 8 == 0, np.uint32(1) << low % 32, none)
    if row.fill == "blocks":  # Each word is random, empty or full.
        return np.where(high % 3 == 0, low, np.where(high % 3 == 1, none, every))
    return low


def expand(row: BitRow, words: int) -> NDArray[np.int32]:
    if not isinstance(row, BitRecipe):
        return np.array(row, np.int32)
    packed = _filled(row, words)
    for token in row.flipped:
        if 0 <= token < 32 * words:
            packed[token // 32] ^= np.uint32(1 << token % 32)
    return packed.view(np.int32)


def _digest(words: NDArray[np.int32], more: str = "") -> str:
    return hashlib.sha256(words.astype("<i4").tobytes() + more.encode()).hexdigest()[:16]


def _show_words(words: NDArray[np.int32]) -> str:
    if words.size <= 12:
        return str(words.tolist())
    return f"{' x '.join(map(str, words.shape))} words (values in the case file)"


@dataclass(frozen=True)
class BitmaskValidCase:
    vocab_size: int
    row: BitRow

    def __post_init__(self) -> None:
        if not 1 <= self.vocab_size <= MAX_WIDTH:
            raise ValueError(f"vocab_size should be from 1 to {MAX_WIDTH}")
        _check(self.row, words_for(self.vocab_size))

    @property
    def words(self) -> NDArray[np.int32]:
        return expand(self.row, words_for(self.vocab_size))

    @property
    def digest(self) -> str | None:
        return _digest(self.words) if isinstance(self.row, BitRecipe) else None

    def show(self) -> Iterator[str]:
        yield f"row {_show_words(self.words)}  vocab_size {self.vocab_size}"


@dataclass(frozen=True)
class BitmaskApplyCase(BatchCase):
    logits: Logits
    words: int
    """The bitmask's width."""
    bitmask: tuple[BitRow, ...]
    vocab_size: int | None = None
    indices: tuple[int, ...] | None = None
    bitmask_gap: int = 0
    """The bitmask's row stride less its width."""

    def __post_init__(self) -> None:
        rows, words = len(self.logits.rows), self.words
        if not 1 <= words <= MAX_WIDTH // 16 or rows * words * 32 > 2 * MAX_CELLS:
            raise ValueError(f"the bitmask should have from 1 word a row to {2 * MAX_CELLS} bits")
        if not gap_fits(rows, words, self.bitmask_gap):
            raise ValueError(f"bitmask_gap should be from 0, and leave under {MAX_CELLS} words")
        if len(self.bitmask) != rows:
            raise ValueError(f"the bitmask should have {rows} rows, as the logits do")
        for row in self.bitmask:
            _check(row, self.words)
        if self.vocab_size is not None and not 1 <= self.vocab_size <= self.covered:
            raise ValueError(f"vocab_size should be from 1 to {self.covered}")
        listed = self.indices or ()
        if len(set(listed)) < len(listed) or not set(listed) <= set(range(rows)):
            raise ValueError("indices should name rows, each at most once")

    def with_rows(self, rows: Sequence[int]) -> BitmaskApplyCase:
        indices = self.indices and tuple(rows.index(row) for row in self.indices if row in rows)
        bitmask = tuple(self.bitmask[row] for row in rows)
        return self.but(logits=self.logits.with_rows(rows), bitmask=bitmask, indices=indices)

    def contiguous(self) -> BitmaskApplyCase:
        return self.but(logits=self.logits.but(gap=0), bitmask_gap=0)

    @property
    def is_far(self) -> bool:
        return self.logits.is_far or self.bitmask_gap >= FAR

    @property
    def covered(self) -> int:
        """The columns that both tensors have."""
        return min(self.logits.width, 32 * self.words)

    @functools.cached_property
    def mask(self) -> NDArray[np.int32]:
        distinct = {row: expand(row, self.words) for row in set(self.bitmask)}
        rows = [distinct[row] for row in self.bitmask]
        return np.array(rows, np.int32).reshape(len(rows), self.words)

    @property
    def digest(self) -> str | None:
        if self.logits.digest or any(isinstance(row, BitRecipe) for row in self.bitmask):
            return _digest(self.mask, self.logits.digest or "")
        return None

    def show(self) -> Iterator[str]:
        yield self.logits.show()
        parts = [f"bitmask {_show_words(self.mask)}"]
        if self.bitmask_gap:
            parts[0] += f" (row stride {self.words + self.bitmask_gap})"
        if self.vocab_size is not None:
            parts.append(f"vocab_size {self.vocab_size}")
        if self.indices is not None:
            parts.append(f"indices {excerpt(self.indices)}")
        yield "  ".join(parts)
