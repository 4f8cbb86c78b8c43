"""The sample case: a few rows with their parameters, each drawn from many times."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.draws.case.limits import MAX_DRAWS, check_calls
from maskcheck.contracts.masks.case import PARAMETERS, KeepMaskCase

KEYWORDS = (*PARAMETERS, "seeds", "positions", "generator")
MAX_DISTINCT_ROWS = 32
MAX_BATCH_CELLS, MAX_CELLS = 1 << 24, 1 << 29
"""The logits in one call, and in all the calls of a case."""


@dataclass(frozen=True)
class SampleCase:
    """Draws are numbered through the calls, and draw n is from row `n % rows`."""

    filters: KeepMaskCase
    """The distinct rows and their parameters."""
    repeats: int = 1
    """How many times a batch holds each row."""
    calls: int = 1
    seed: int = 0
    """It seeds the generators, and is the first draw's seed."""
    position: int = 0
    """The first draw's position."""
    run: int = 1
    """This many draws in a row share a seed, at rising positions. Then the next seed takes over."""

    def __post_init__(self) -> None:
        if self.repeats < 1 or not 1 <= self.run <= MAX_DRAWS:
            raise ValueError(f"repeats and run should be from 1 to {MAX_DRAWS}")
        check_calls(self.calls, self.draws, (self.seed, self.position))
        logits = self.filters.logits
        if logits.is_far and self.repeats > 1:
            raise ValueError("rows that lie far apart cannot be repeated")
        cells = self.batch * (logits.width + (0 if logits.is_far else logits.gap))
        if self.rows > MAX_DISTINCT_ROWS:
            raise ValueError(f"it should have at most {MAX_DISTINCT_ROWS} distinct rows")
        if cells > MAX_BATCH_CELLS or cells * self.calls > MAX_CELLS:
            raise ValueError(
                f"it would expand past {MAX_BATCH_CELLS} logits a call, or {MAX_CELLS}"
            )

    @property
    def rows(self) -> int:
        return self.filters.rows

    @property
    def batch(self) -> int:
        return self.rows * self.repeats

    @property
    def draws(self) -> int:
        return self.batch * self.calls

    @property
    def draws_of_a_row(self) -> int:
        return self.repeats * self.calls

    @property
    def cost(self) -> int:
        cells = self.draws * self.filters.logits.width
        return self.filters.logits.cost + self.calls // 8 + cells // 80_000

    def but(self, **changes: Any) -> SampleCase:
        return dataclasses.replace(self, **changes)

    def seeds(self, draws: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.seed + draws // self.run

    def positions(self, draws: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.position + draws % self.run

    def show(self) -> Iterator[str]:
        yield self.filters.show()
        batch = "1 call" if self.calls == 1 else f"{self.calls} calls"
        if self.repeats > 1:
            batch += f", each with the row{'s' if self.rows > 1 else ''} {self.repeats} times"
        if self.draws <= 1:
            yield f"seed {self.seed}, position {self.position}"
        elif self.run == 1:
            yield f"{batch}; seeds from {self.seed}, position {self.position}"
        else:
            positions = f"{self.run} positions from {self.position}"
            yield f"{batch}; seeds from {self.seed}, each at {positions}"
