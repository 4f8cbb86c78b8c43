"""A batch of logits as data: small rows value by value, large ones as recipes."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maskcheck.batch.numbers import Dtype, number, rounded

Pattern = Literal["flat", "gaussian", "uniform", "zipf", "tied", "empty", "ramp"]

REAL_VOCABULARIES = (32_000, 50_257, 128_256, 151_936, 262_144)
MAX_WIDTH, MAX_ROWS, MAX_CELLS = 1 << 21, 1 << 16, 1 << 26
"""No case expands past these."""
FAR = 1 << 29
"""A gap from this size up is never filled, so a few short rows can lie past a 32-bit offset."""
_MOST_FAR_ROWS, _MOST_FAR_SPAN = 8, 1 << 33


def gap_fits(rows: int, width: int, gap: int) -> bool:
    """Whether rows can be laid out with this gap: a small one, or a far one between a few."""
    if gap >= FAR:
        return rows <= _MOST_FAR_ROWS and max(rows, 1) * (width + gap) <= _MOST_FAR_SPAN
    return 0 <= gap <= MAX_WIDTH and rows * (width + gap) <= MAX_CELLS


def noise(seed: int, count: int) -> NDArray[np.uint64]:
    """SplitMix64. A library's generator may change between versions; a stored recipe must not."""
    bits = np.arange(1, count + 1, dtype=np.uint64)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits += np.uint64(seed * 0xD1342543DE82EF95 % 2**64)
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


@dataclass(frozen=True)
class Recipe:
    """A row of any width: `offset + scale * shape`, with some values planted over it."""

    shape: Pattern = "flat"
    seed: int = 0
    scale: float = 1.0
    offset: float = 0.0
    planted: tuple[tuple[int, float], ...] = ()
    """(token, logit). A token outside the row is left out."""

    def __post_init__(self) -> None:
        if not math.isfinite(self.scale + self.offset) or any(t < 0 for t, _ in self.planted):
            raise ValueError("a recipe needs a finite scale and offset, and no negative token")


Row = tuple[float, ...] | Recipe


@functools.lru_cache(maxsize=8)
def _background(shape: Pattern, seed: int, width: int) -> NDArray[np.float64]:
    # Only operations that IEEE 754 defines exactly, so that every machine gets the same bits.
    if shape in ("flat", "empty"):
        return np.full(width, 0.0 if shape == "flat" else -np.inf)
    if shape == "ramp":
        return np.arange(width, dtype=np.float64)
    bits = noise(seed, width)
    if shape == "zipf":
        fraction, exponent = np.frexp((bits >> np.uint64(11)) * 2.0**-53 * width + 1)
        return np.asarray((3 - exponent - 2 * fraction) * 0.6931471805599453)  # About -ln(rank).
    if shape == "uniform":
        return np.asarray((bits >> np.uint64(11)) * 2.0**-52 - 1)
    # The sum of four 16-bit numbers, less its mean and over its deviation, is nearly Gaussian.
    quarters = bits.view(np.uint16).reshape(width, 4).T
    total = quarters[0].astype(np.float64) + quarters[1] + quarters[2] + quarters[3]
    bell: NDArray[np.float64] = (total - 131070) / 37837
    return np.rint(bell * 2) / 2 if shape == "tied" else bell


def expand(row: Row, width: int, dtype: str) -> NDArray[np.float32]:
    if not isinstance(row, Recipe):
        return rounded(row, dtype)[:width]
    values = _background(row.shape, row.seed, width)
    values = values.copy() if row.shape == "empty" else row.offset + row.scale * values
    for token, logit in row.planted:
        if token < width:
            values[token] = logit
    return rounded(values, dtype)


@dataclass(frozen=True)
class Logits:
    width: int
    rows: tuple[Row, ...]
    dtype: Dtype = "float32"
    gap: int = 0
    """The row stride less the width."""

    def __post_init__(self) -> None:
        if not 1 <= self.width <= MAX_WIDTH or not (0 <= self.gap <= MAX_WIDTH or self.is_far):
            raise ValueError(f"width should be from 1, and gap from 0, to {MAX_WIDTH}")
        if len(self.rows) > MAX_ROWS or not gap_fits(len(self.rows), self.width, self.gap):
            raise ValueError(f"it would expand past {MAX_ROWS} rows or {MAX_CELLS} logits")
        if any(not isinstance(row, Recipe) and len(row) != self.width for row in self.rows):
            raise ValueError(f"every row should have {self.width} values")

    @classmethod
    def of(cls, rows: ArrayLike, dtype: Dtype = "float32") -> Logits:
        """Rows of one width, given value by value."""
        values = np.asarray(rows, np.float64)
        return cls(values.shape[1], tuple(map(tuple, values.tolist())), dtype)

    def but(self, **changes: Any) -> Logits:
        return dataclasses.replace(self, **changes)

    @property
    def is_far(self) -> bool:
        return self.gap >= FAR

    @property
    def first_of_its_kind(self) -> list[int]:
        """For each row, the first row that it is known to repeat, or else its own index."""
        # By identity, which pickling keeps. Rows that compare equal may differ in a zero's sign.
        firsts: dict[int, int] = {}
        return [firsts.setdefault(id(row), index) for index, row in enumerate(self.rows)]

    @functools.cached_property
    def array(self) -> NDArray[np.float32]:
        """The values as `[rows, width]`. Each is exact in `dtype`."""
        array = np.empty((len(self.rows), self.width), np.float32)
        for index, first in enumerate(self.first_of_its_kind):
            if first < index:
                array[index] = array[first]
            else:
                array[index] = expand(self.rows[index], self.width, self.dtype)
        array.flags.writeable = False
        return array

    @property
    def probabilities(self) -> NDArray[np.float32]:
        """Each row's softmax, rounded once."""
        values = self.array.astype(np.float64)
        weights = np.exp(values - values.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    def tensor(self, device: str = "cpu") -> Any:
        """The values as a contiguous torch tensor."""
        import torch

        return torch.tensor(self.array).to(device, getattr(torch, self.dtype))

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "array"}

    @property
    def cost(self) -> int:
        """The work of calling and judging, where a small batch is 1."""
        return 1 + len(self.rows) // 12 + len(self.rows) * self.width // 3000

    @property
    def digest(self) -> str | None:
        if not any(isinstance(row, Recipe) for row in self.rows):
            return None
        return hashlib.sha256(self.array.astype("<f4").tobytes()).hexdigest()[:16]

    def with_rows(self, rows: Sequence[int]) -> Logits:
        return self.but(rows=tuple(self.rows[row] for row in rows))

    def with_values(self, array: NDArray[np.float32]) -> Logits:
        rows = tuple(map(tuple, array.tolist()))
        return self.resized(array.shape[1], rows)

    def narrowed(self, width: int) -> Logits:
        """The first columns. A recipe's planted values move in with the edge."""
        rows = tuple(
            dataclasses.replace(row, planted=tuple((t % width, x) for t, x in row.planted))
            if isinstance(row, Recipe)
            else row[:width]
            for row in self.rows
        )
        return self.resized(width, rows)

    def resized(self, width: int, rows: tuple[Row, ...]) -> Logits:
        """Rows that lie far apart keep their stride, since that is the point of them."""
        gap = self.gap + self.width - width if self.is_far else self.gap
        return Logits(width, rows, self.dtype, gap if gap >= FAR else self.gap)

    def show(self) -> str:
        layout = f", row stride {self.width + self.gap}" if self.gap else ""
        if len(self.rows) * self.width <= 48 and self.rows:
            rows = ", ".join(f"[{', '.join(map(number, row))}]" for row in self.array.tolist())
            return f"logits [{rows}] ({self.dtype}{layout})"
        where = ", values in the case file" if self.rows else ""
        return f"logits {len(self.rows)} x {self.width} ({self.dtype}{layout}{where})"

    def tags(self) -> list[str]:
        """What the batch reaches. Reports count these."""
        rows = len(self.rows)
        reached = {
            self.dtype: True,
            "strided": self.gap > 0 and rows > 1,
            "empty-batch": rows == 0,
            "over-128-rows": rows > 128,
            "real-vocabulary": self.width >= 32_000,
            "tall-and-wide": rows > 32 and self.width > 2048,
            "offset-past-32-bits": self.is_far,
        }
        return [tag for tag, was_reached in reached.items() if was_reached]
