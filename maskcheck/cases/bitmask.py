"""The cases of the two bitmask contracts."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.logits import FAR, MAX_CELLS, MAX_WIDTH, Logits, gap_fits, noise, without_runs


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


def show_words(words: NDArray[np.int32]) -> str:
    if words.size <= 12:
        return str(words.tolist())
    return f"{' x '.join(map(str, words.shape))} words (values in the case file)"


def _resized(row: BitRow, words: int, by: int = 0) -> BitRow:
    """The row at a smaller length, less its first `by` words."""
    if isinstance(row, BitRecipe):
        return dataclasses.replace(row, flipped=tuple(t - 32 * by for t in row.flipped))
    return row[by : by + words]


def _plainer_rows(row: BitRow, words: int) -> Iterator[BitRow]:
    if isinstance(row, BitRecipe):
        if words <= 8:
            yield tuple(expand(row, words).tolist())
        for index in range(len(row.flipped)):
            yield dataclasses.replace(row, flipped=row.flipped[:index] + row.flipped[index + 1 :])
        return
    for index, word in enumerate(row):
        cleared = [word & mask for mask in (0xFF, 0xFFFF, -0x10000, word - 1, -word)]
        cleared = [plain for plain in cleared if plain >> 31 in (0, -1)]
        for plain in dict.fromkeys([0, *cleared, -1]):
            if len(str(plain)) < len(str(word)) or 0 <= plain < word:
                yield (*row[:index], plain, *row[index + 1 :])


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

    def simpler(self) -> Iterator[BitmaskValidCase]:
        size, words = self.vocab_size, words_for(self.vocab_size)
        for gone in (words - 1, words // 2, words // 8, 1):
            if 0 < gone < words:
                for by in (gone, 0):
                    yield BitmaskValidCase(size - 32 * gone, _resized(self.row, words - gone, by))
        for row in _plainer_rows(self.row, words):
            yield BitmaskValidCase(size, row)
        for smaller in range(32 * (words - 1) + 1, size):
            yield BitmaskValidCase(smaller, self.row)


@dataclass(frozen=True)
class BitmaskApplyCase:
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

    def simpler(self) -> Iterator[BitmaskApplyCase]:
        but, logits = functools.partial(dataclasses.replace, self), self.logits
        for rows in without_runs(len(logits.rows)):
            indices = self.indices and tuple(rows.index(i) for i in self.indices if i in rows)
            bitmask = tuple(self.bitmask[row] for row in rows)
            yield but(logits=logits.with_rows(rows), bitmask=bitmask, indices=indices)
        yield from (but(indices=None), but(vocab_size=None), but(bitmask_gap=0))
        yield from (but(logits=plain) for plain in logits.plainer())
        width = logits.width
        for less in (1, 2, 3, width % 32, 32, 33, width // 2, width - 32, width - 1):
            for words in dict.fromkeys((min(words_for(less), self.words), self.words)):
                if 0 < less < width:
                    yield self._sized(less, words)
        if self.words > 1:
            yield from (self._sized(width, words) for words in (self.words // 2, self.words - 1))
        if self.vocab_size:
            yield from (but(vocab_size=max(1, size)) for size in (1, self.vocab_size - 1))
        if logits.array.size <= 128:
            yield but(logits=logits.with_values(np.zeros_like(logits.array)))
        for index, row in enumerate(self.bitmask[:4]):
            for plain in _plainer_rows(row, self.words):
                yield but(bitmask=(*self.bitmask[:index], plain, *self.bitmask[index + 1 :]))

    def _sized(self, width: int, words: int) -> BitmaskApplyCase:
        return dataclasses.replace(
            self,
            logits=self.logits.narrowed(width),
            words=words,
            bitmask=tuple(_resized(row, words) for row in self.bitmask),
            vocab_size=self.vocab_size and min(self.vocab_size, width, 32 * words),
        )
