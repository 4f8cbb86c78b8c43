"""Calls a sampler many times, and counts what it draws."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.sample import SampleCase
from maskcheck.kit import CannotCheck, Scope, Target
from maskcheck.kit.frequencies import Concordance

if TYPE_CHECKING:
    import torch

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
    seconds: float = field(default=0.0, compare=False)
    """The time of the fastest call."""


class Unreadable(Exception):
    """The target returned something that is not token ids."""


def call(target: Target, case: SampleCase, scope: Scope, device: str) -> Draws:
    from maskcheck.kit.generators import seeded

    with seeded(case.seed, device) as generator:
        sampler = _Sampler(target, case, scope, device, generator)
        try:
            batches = np.arange(case.draws).reshape(case.calls, case.batch)
            tokens = np.concatenate([sampler.draw(batch) for batch in batches])
            seconds = sampler.fastest
            again = "seeded" in scope.properties and case.rows > 0
            moved = _first_that_moves(sampler, tokens) if again else ""
        except Unreadable as error:
            return Draws(unreadable=str(error))
    halves = np.split(tokens, 2) if case.calls > 1 else [tokens, tokens[:0]]
    return Draws(
        counts=tuple(_counts(halves, row, case) for row in range(case.rows)),
        pairs=tuple(_pairs(halves, case)) if "independent" in scope.properties else (),
        asked_again=again,
        moved=moved,
        seconds=seconds,
    )


class _Sampler:
    """Makes any of a case's draws, given their numbers."""

    def __init__(
        self, target: Target, case: SampleCase, scope: Scope, device: str, generator: Any
    ) -> None:
        import torch

        self.target, self.case, self.scope, self.device = target, case, scope, device
        self.generator, self.fastest = generator, math.inf
        logits = case.filters.logits
        rows = torch.tensor(logits.array)
        if scope.domain["input"] == "probabilities":
            rows = rows.double().softmax(1)
        # The gap between rows holds a value that would win the draw, if it were read.
        rows = torch.nn.functional.pad(rows, (0, logits.gap), value=30720.0)
        self.rows = rows.to(device, getattr(torch, logits.dtype))

    def draw(self, draws: Numbers) -> Numbers:
        import torch

        case = self.case
        rows = torch.from_numpy(draws % max(1, case.rows)).to(self.device)
        # Each call gets fresh tensors, since a sampler may work in place.
        logits = self.rows.index_select(0, rows)[:, : case.filters.logits.width]
        keywords = case.filters.keywords(self.device)
        for name, value in keywords.items():
            if isinstance(value, torch.Tensor) and len(value) == case.rows:
                keywords[name] = value.index_select(0, rows)
        if self.scope.domain["input"] == "probabilities":
            keywords["temperature"] = 1.0
        for name, numbers in (("seeds", case.seeds), ("positions", case.positions)):
            if name in self.scope.keywords:
                keywords[name] = torch.from_numpy(numbers(draws)).to(self.device)
        keywords["generator"] = self.generator
        taken = {name: value for name, value in keywords.items() if name in self.scope.keywords}
        started = time.perf_counter()
        tokens = _read(self.target(logits, **taken), logits)
        self.fastest = min(self.fastest, time.perf_counter() - started)
        return tokens


def _read(returned: object, logits: torch.Tensor) -> Numbers:
    import torch

    from maskcheck.kit.tensors import describe, holds_ids

    rows = len(logits)
    if not holds_ids(returned) or returned.shape not in ((rows,), (rows, 1)):
        wanted = f"integer token ids of shape [{rows}] or [{rows}, 1]"
        if isinstance(returned, torch.Tensor) and returned.shape == logits.shape != (rows, 1):
            raise CannotCheck(
                f"the target returned {describe(returned)}, not {wanted}.\n"
                "If that is a mask or masked logits, check it with `maskcheck check keep-mask`."
            )
        raise Unreadable(f"It returned {describe(returned)}, not {wanted}.")
    if returned.device != logits.device:
        raise Unreadable(f"Its answer is on {returned.device}, not on {logits.device}.")
    # A copy, since a sampler may return the same buffer from every call.
    return returned.cpu().numpy().astype(np.int64).reshape(-1)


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


def _first_that_moves(sampler: _Sampler, tokens: Numbers) -> str:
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
