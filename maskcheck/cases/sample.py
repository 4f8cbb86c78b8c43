"""The sample case: a few rows with their parameters, each drawn from many times."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases import keep_mask, power
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import without_runs

MAX_DISTINCT_ROWS = 32
MAX_BATCH_CELLS, MAX_CELLS = 1 << 24, 1 << 28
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
        if self.repeats < 1 or not 1 <= self.run <= power.MAX_DRAWS:
            raise ValueError(f"repeats and run should be from 1 to {power.MAX_DRAWS}")
        power.check_calls(self.calls, self.draws, (self.seed, self.position))
        logits = self.filters.logits
        cells = self.batch * (logits.width + logits.gap)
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


def filter_scope(
    domain: Mapping[str, str], keywords: frozenset[str]
) -> tuple[Mapping[str, str], frozenset[str]]:
    """The keep-mask domain and keywords within which a case's rows must lie."""
    if domain["input"] == "logits":
        return domain, keywords
    # Probabilities come after the temperature, and cannot hold a token that underflows.
    as_probs = {"dtype": "float32", "spread": "no-underflow", "values": "ordinary"}
    return {**domain, **as_probs}, keywords - {"temperature"}


def within(
    case: SampleCase, domain: Mapping[str, str], keywords: frozenset[str]
) -> SampleCase | None:
    """The case restated for a target, with no more draws than it has time for."""
    filters = keep_mask.within(case.filters, *filter_scope(domain, keywords))
    if filters is None or (domain["seeds"] == "31-bit" and case.seed + case.draws >= 2**31):
        return None
    repeats, calls = case.repeats, case.calls
    if case.draws > (most := power.most_draws(domain)):
        repeats, calls = power.in_batches(most // case.rows, largest=repeats)
    # Without positions, draws that share a seed would rightly be the same draw.
    run = case.run if {"seeds", "positions"} <= keywords else 1
    return case.but(filters=filters, repeats=repeats, calls=calls, run=run)


def simpler(case: SampleCase) -> Iterator[SampleCase]:
    if case.draws > case.rows:
        yield case.but(repeats=1, calls=1)
    for rows in without_runs(case.rows):
        yield case.but(filters=case.filters.with_rows(rows))
    # Draws go in big steps, so that a statistical finding seldom ends at the edge of its test.
    if case.calls > 1:
        yield case.but(calls=1)
    if case.calls > 4:
        yield case.but(calls=4)
    for repeats in (2, 4, case.repeats // 16):
        if 1 < repeats < case.repeats:
            yield case.but(repeats=repeats)
    for name, plain in (("seed", 0), ("position", 0), ("run", 1)):
        if getattr(case, name) != plain:
            yield case.but(**{name: plain})
    for filters in keep_mask.simpler(case.filters):
        yield case.but(filters=filters)
