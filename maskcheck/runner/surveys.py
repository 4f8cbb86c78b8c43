"""Measures how far two targets are apart on real rows of logits, or on rows that resemble them."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from maskcheck.batch.logits import Recipe, expand
from maskcheck.batch.recorded.logits_file import LogitsFile
from maskcheck.errors import CannotCheck
from maskcheck.kit import Fault, Measure, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner import recorded
from maskcheck.runner.options import Options
from maskcheck.runner.results import SEARCH, Measurement
from maskcheck.runner.search import Search

_WIDTH = 32_256
"""Of a generated row: a small real vocabulary that up to four ranks can share evenly."""
_EXAMPLES_PER_GENERATED_CASE = 8
_EDGES = [float(f"{digit}e{power}") for power in range(-8, 3) for digit in (1, 3)]


@dataclass(frozen=True)
class Survey:
    """How far the two differ at one setting."""

    setting: Mapping[str, float]
    rows: int
    masses: tuple[float, ...] | None
    """For each row that differs, the probability mass that only one of them keeps."""
    measurements: tuple[Measurement, ...]


class Pair(Protocol):
    contract: AnyContract
    scope: Scope
    last_outcomes: list[Any]


def _can_survey(contract: AnyContract) -> bool:
    comparison = contract.comparison
    return bool(
        contract.recorded and comparison and (comparison.measures or comparison.mass_between)
    )


def open_file(contract: AnyContract, options: Options) -> LogitsFile | None:
    if options.search.logits is None and not options.search.at:
        return None
    recorded.check_setting(contract, options)
    if not _can_survey(contract):
        raise CannotCheck(f"{contract.name} cannot compare targets on recorded logits")
    return recorded.open_rows(contract, options) if options.search.logits else None


class Surveyor:
    """With no file it makes its own rows. The search's cases are too odd to average over."""

    def __init__(
        self, pair: Pair, file: LogitsFile | None, options: Options, examples: int, seed: int
    ) -> None:
        self._pair, self._file, self._seed = pair, file, seed
        self._settings: Sequence[Mapping[str, float]] = ()
        if _can_survey(pair.contract):
            self._settings = recorded.settings(pair.contract, pair.scope, options)
        self._seconds_each = options.search.budget / max(1, len(self._settings))
        if file is None:
            cases = examples // _EXAMPLES_PER_GENERATED_CASE
            self._indices = list(range(max(1, cases // max(1, len(self._settings)))))
        else:
            self._indices = (
                file.spread(options.search.examples)
                if options.search.examples
                else list(range(file.count))
            )
        self.cases = len(self._settings) * len(self._indices)

    def describe(self, surveys: Sequence[Survey]) -> str:
        rows = max((survey.rows for survey in surveys), default=0)
        if self._file is None:
            return f"{rows:,} generated bfloat16 row{'s' * (rows != 1)} (--logits takes your own)"
        return f"{rows:,} recorded {self._file.dtype} row{'s' * (rows != 1)}"

    def run(self, search: Search) -> Iterator[Survey]:
        for at in self._settings:
            survey = self._survey(search, at)
            if survey.rows:
                yield survey

    def _case(self, index: int, at: Mapping[str, float]) -> Any | None:
        contract, scope = self._pair.contract, self._pair.scope
        if self._file is not None:
            return recorded.case_at(self._file, index, contract, scope, at)
        # Like a language model's: a Zipf tail under a top logit of 15 to 30, with an entropy
        # from a fraction of a nat to several.
        steepness, top = 1.2 + index % 7 / 5, 15.0 + index * 7 % 16
        recipe = Recipe("zipf", self._seed + index, steepness, top)
        row = tuple(expand(recipe, _WIDTH, "bfloat16").tolist())
        assert contract.recorded is not None
        try:
            return contract.recorded.case(row, "bfloat16", at, scope)
        except ValueError:  # It is outside a target's domain, through no fault of the user's.
            return None

    def _survey(self, search: Search, at: Mapping[str, float]) -> Survey:
        comparison = self._pair.contract.comparison
        assert comparison is not None
        amounts: dict[str, list[float]] = {measure.name: [] for measure in comparison.measures}
        masses, compared = [], 0
        deadline = time.monotonic() + self._seconds_each
        for index in self._indices:
            if compared and time.monotonic() > deadline:
                search.stopped = "the time budget ended the search"
                break
            if search.is_over():
                break
            case = self._case(index, at)
            if case is None:
                continue
            search.try_case(case, recorded.origin(index) if self._file else SEARCH)
            outcomes = self._pair.last_outcomes  # Shrinking will replace them.
            search.shrink_new_faults()
            if not outcomes:
                continue
            compared += 1
            if any(isinstance(outcome, Fault) for outcome in outcomes):
                masses.append(1.0)
                continue
            for name, readings in comparison.measure(case, *outcomes).items():
                amounts[name] += readings
            if comparison.mass_between:
                mass = comparison.mass_between(case, *outcomes)
                masses += [] if mass is None else [mass]
        measured = (m for m in comparison.measures if amounts[m.name])
        measurements = tuple(summarise(measure, at, amounts[measure.name]) for measure in measured)
        return Survey(
            at, compared, tuple(masses) if comparison.mass_between else None, measurements
        )


def summarise(measure: Measure, at: Mapping[str, float], amounts: Sequence[float]) -> Measurement:
    agreement = 1.0 if measure.scale == "ratio" else 0.0
    # A NaN would pass every limit, so it counts as infinitely far.
    sizes = np.abs(np.array(amounts) - agreement)
    sizes = np.sort(np.where(np.isnan(sizes), np.inf, sizes))
    return Measurement(
        name=measure.name,
        words=measure.words,
        scale=measure.scale,
        setting=at,
        count=len(sizes),
        mean=float(sizes.mean()),
        p99=float(sizes[-(-99 * len(sizes) // 100) - 1]),  # The nearest rank, which was observed.
        worst=float(sizes[-1]),
        span=(float(np.min(amounts)), float(np.max(amounts))),
        histogram=_histogram(sizes),
    )


def _histogram(sizes: Any) -> tuple[tuple[float, float, int], ...]:
    """The zeros, and then two bins for each power of ten, from the first in use to the last."""
    edges = [0.0, *_EDGES, float("inf")]
    at_most = np.searchsorted(sizes, edges, side="right")
    bins = list(zip(edges, edges[1:], np.diff(at_most).tolist(), strict=False))
    used = [place for place, (_, _, count) in enumerate(bins) if count]
    zeros = [(0.0, 0.0, int(at_most[0]))] if at_most[0] else []
    return tuple(zeros + (bins[used[0] : used[-1] + 1] if used else []))
