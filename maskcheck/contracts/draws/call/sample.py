"""Calls a sampler many times, and counts what it draws."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.call import on_batches
from maskcheck.batch.frequencies import Concordance
from maskcheck.contracts.draws.call.outcome import NoTokens
from maskcheck.contracts.draws.call.timing import Fastest
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.kit import Scope, Target

if TYPE_CHECKING:
    from maskcheck.contracts.draws.call.sampler import Sampler

Numbers = NDArray[np.int64]

_MOST_ASKED_AGAIN, _CELLS_ASKED_AGAIN = 32, 1 << 15
_MOST_PAIRED = 1 << 16
_MOST_DISTINCT_STRAYS = 16


@dataclass(frozen=True)
class Draws:
    counts: tuple[dict[int, tuple[int, int]], ...] = ()
    """For each row, how often each token was drawn in the first and in the second half."""
    unreadable: str = ""
    """Why there are no tokens to count, if there are none."""
    pairs: tuple[Concordance, ...] = ()
    asked_again: bool = False
    """Seeded draws were made again, in other batches."""
    moved: str = ""
    """How a seeded draw changed then, if one did."""
    written: str = ""
    """How it changed an argument other than the logits, if it did."""
    used_mined_generator: bool = False
    """It drew from torch's global generator on a CPU, for which rare seeds were mined."""
    fastest: Fastest | None = field(default=None, compare=False)


@on_batches
def call(target: Target, case: SampleCase, scope: Scope, device: str) -> Draws:
    from maskcheck.contracts.draws.call.sampler import Sampler
    from maskcheck.targets.generators import seeded

    with seeded(case.seed, device) as generator:
        sampler = Sampler(target, case, scope, device, generator)
        state = generator.get_state()
        try:
            batches = np.arange(case.draws).reshape(case.calls, case.batch)
            tokens = np.concatenate([sampler.draw(batch) for batch in batches])
            fastest = copy.copy(sampler.fastest)
            used_mined_generator = device == "cpu" and not state.equal(generator.get_state())
            again = "seeded" in scope.properties and case.rows > 0
            moved = _first_that_moves(sampler, tokens) if again else ""
        except NoTokens as error:
            return Draws(unreadable=str(error))
    halves = np.split(tokens, 2) if case.calls > 1 else [tokens, tokens[:0]]
    return Draws(
        counts=tuple(_counts(halves, row, case) for row in range(case.rows)),
        pairs=tuple(_pairs(halves, case)) if "independent" in scope.properties else (),
        asked_again=again,
        moved=moved,
        written=sampler.written,
        used_mined_generator=used_mined_generator,
        fastest=fastest,
    )


def _counts(halves: list[Numbers], row: int, case: SampleCase) -> dict[int, tuple[int, int]]:
    first, second = (
        dict(zip(*(part.tolist() for part in _tally(half[row :: case.rows])), strict=True))
        for half in halves
    )
    drawn = sorted(first.keys() | second.keys())
    width = case.filters.logits.width
    # Garbage ids could be as many as the draws, and a few of them make the point.
    strays = [token for token in drawn if not 0 <= token < width][:_MOST_DISTINCT_STRAYS]
    kept = [token for token in drawn if 0 <= token < width] + strays
    return {token: (first.get(token, 0), second.get(token, 0)) for token in kept}


def _tally(tokens: Numbers) -> tuple[Numbers, Numbers]:
    return np.unique(tokens, return_counts=True)


def _pairs(halves: list[Numbers], case: SampleCase) -> Iterator[Concordance]:
    """Draws from one row, at each distance at which a sampler might share its noise."""
    if case.rows != 1:
        return
    halves = [half[:_MOST_PAIRED].astype(np.int32) for half in halves]
    # The next row, call and seed; the two diagonals of seed and position; and sizes of chunks.
    lags = [1, case.batch, case.run, case.run - 1, case.run + 1, *(2**n for n in range(1, 13))]
    for lag in dict.fromkeys(lags):
        if 0 < 2 * lag <= len(halves[1]):
            yield Concordance.of(halves, lag)


def _first_that_moves(sampler: Sampler, tokens: Numbers) -> str:
    """Makes the first seeded draws again, in other company."""
    case = sampler.case
    affordable = _CELLS_ASKED_AGAIN // (case.rows * case.filters.logits.width)
    draws = np.arange(case.rows * max(1, min(case.repeats, _MOST_ASKED_AGAIN, affordable)))
    restatements = [("the call is repeated", np.arange(case.batch))]
    if case.batch > 1:
        restatements.append((f"it is in a reversed batch of {len(draws)}", draws[::-1].copy()))
        restatements.append(("it is alone in its batch", np.array([case.batch - 1])))
    if case.rows > 1:
        for row in range(min(case.rows, 3)):
            restatements.append(("the other rows are left out", draws[row :: case.rows]))
    for how, chosen in restatements:
        again = sampler.draw(chosen)
        if (changed := np.flatnonzero(again != tokens[chosen])).size:
            draw = chosen[changed[0]]
            return (
                f"With seed {case.seeds(draw)} at position {case.positions(draw)}, row "
                f"{draw % case.rows} gave token {tokens[draw]}, but gives token "
                f"{again[changed[0]]} when {how}."
            )
    return ""
