"""Keeps the smallest case for each fault, and shrinks it within a budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from maskcheck.kit import Fault, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner.results import SEARCH
from maskcheck.runner.verdicts import FaultId, Verdict

# What one fault may take in a quick check. Work is counted in `Cases.cost`.
_HYPOTHESIS_WORK = 120
_SIMPLER_WORK = 1500
_RESTARTS = 3
_SECONDS = 20.0
_NIGHTLY_FACTOR = 10


class Examines(Protocol):
    """What a search runs on: one target, or the two of a diff."""

    @property
    def contract(self) -> AnyContract: ...
    @property
    def scope(self) -> Scope: ...
    @property
    def restarts(self) -> float: ...
    def examine(self, case: Any, upcoming: Any = None) -> Verdict: ...


@dataclass(frozen=True)
class Moment:
    """How far the check had come when a case ran."""

    origin: str
    cases: int
    seconds: float
    earlier: tuple[Any, ...]
    """The first case of the check, and the one just before this."""


@dataclass
class Counterexample:
    """The smallest case so far that shows one fault."""

    case: Any
    fault: Fault
    first_seen: Moment
    finished: bool = False
    """Shrinking has had its turn."""
    fully_shrunk: bool = False


def budget_factor(scope: Scope) -> int:
    return _NIGHTLY_FACTOR if scope.profile == "nightly" else 1


class OutOfBudget(Exception):
    """No more cases may be tried for this fault."""


class Shrinker:
    """`keep` is told each new counterexample."""

    def __init__(
        self, examiner: Examines, keep: Callable[[FaultId, Counterexample], None], deadline: float
    ) -> None:
        self.examiner, self._keep, self.deadline = examiner, keep, deadline
        self.counterexamples: dict[FaultId, Counterexample] = {}
        self.restarts = 0.0
        """The part of the examiner's restarts that shrinking caused."""

    def note(self, case: Any, verdict: Verdict, moment: Moment) -> None:
        """Keep the case for each of its faults that is new, or that has only a larger case."""
        for fault_id, fault in verdict.faults.items():
            # A known finding has its own stored case. Only what the search finds adds to that.
            if fault_id.known and moment.origin != SEARCH:
                continue
            kept = self.counterexamples.get(fault_id)
            if kept is None:
                self.counterexamples[fault_id] = Counterexample(case, fault, moment)
                self._keep(fault_id, self.counterexamples[fault_id])
            elif not kept.finished and self._size(case) < self._size(kept.case):
                kept.case, kept.fault = case, fault

    def _size(self, case: Any) -> tuple[int, int]:
        return self.examiner.contract.cases.cost(case), len(repr(case))

    def for_hypothesis(self, fault_id: FaultId, moment: Moment) -> "Attempt":
        """Hypothesis shrinks only briefly, since `simplify` gets further in fewer calls."""
        return Attempt(self, fault_id, _HYPOTHESIS_WORK, moment)

    def simplify(self, fault_id: FaultId, moment: Moment) -> None:
        """Take the first of the contract's simpler cases that still fails, until none does."""
        kept = self.counterexamples[fault_id]
        attempt = Attempt(self, fault_id, _SIMPLER_WORK, moment)
        contract, scope = self.examiner.contract, self.examiner.scope
        tried = {hash(repr(kept.case))}
        while not kept.fully_shrunk:
            for simpler in contract.cases.simpler(kept.case):
                case = contract.domain.fit(simpler, scope)
                if case is None or hash(repr(case)) in tried:
                    continue
                tried.add(hash(repr(case)))
                try:
                    fault = attempt.fault_on(case)
                except OutOfBudget:
                    return
                if fault is not None:
                    kept.case, kept.fault = case, fault
                    break
            else:
                kept.fully_shrunk = True


class Attempt:
    """One round of shrinking one fault, with the work, time and restarts that it has left."""

    def __init__(self, shrinker: Shrinker, fault_id: FaultId, work: int, moment: Moment) -> None:
        self._shrinker, self._fault_id = shrinker, fault_id
        self._moment = moment
        factor = budget_factor(shrinker.examiner.scope)
        # One bug often breaks many properties. Later faults get less, to bound the whole check.
        finished = sum(kept.finished for kept in shrinker.counterexamples.values())
        self._work_left = work * factor // (1 + finished // 2)
        self._restart_limit = shrinker.restarts + _RESTARTS * factor
        self._deadline = min(time.monotonic() + _SECONDS * factor, shrinker.deadline)

    def fault_on(self, case: Any) -> Fault | None:
        """The fault, if this case still shows it. Other faults that it shows are kept too."""
        shrinker, examiner = self._shrinker, self._shrinker.examiner
        self._work_left -= examiner.contract.cases.cost(case)
        out_of_restarts = shrinker.restarts >= self._restart_limit
        if self._work_left < 0 or out_of_restarts or time.monotonic() >= self._deadline:
            raise OutOfBudget
        restarts_before = examiner.restarts
        verdict = examiner.examine(case)
        shrinker.restarts += examiner.restarts - restarts_before
        if not examiner.contract.cases.finds_while_shrinking:
            met = verdict.faults.keys() & shrinker.counterexamples.keys()
            verdict = Verdict({fault_id: verdict.faults[fault_id] for fault_id in met})
        shrinker.note(case, verdict, self._moment)
        return verdict.faults.get(self._fault_id)
