"""The search: try cases, shrink each new fault, set it aside, and go on.

Hypothesis stops at its first failure. So after each new fault, a new Hypothesis run takes over the
examples that are left: one failing property does not hide the others.

The search looks one case ahead, so that a worker calls the target while this process judges the
case before and draws the case after.
"""

import copy
import itertools
import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from maskcheck.errors import CutShort, NoRoom
from maskcheck.kit import Ending, Stage
from maskcheck.runner import drawing
from maskcheck.runner.options import Options
from maskcheck.runner.pace import Pace
from maskcheck.runner.results import SEARCH
from maskcheck.runner.shrinking import (
    Counterexample,
    Examines,
    Moment,
    OutOfBudget,
    Shrinker,
    budget_factor,
)
from maskcheck.runner.verdicts import FaultId, Tally, Verdict

_MOST_RESTARTS = 12
"""A quick search gives up on a target that has crashed or hung this often."""
_EXAMPLES_PER_AIMED_COST = 10
BUDGET_WITH_SHRINKING = 1.25
"""A fault that is found as the budget ends still gets some shrinking."""
_LEAST_SHARE_FOR_A_PASS = 0.1
"""Of the cases that a quick check would draw."""
_OUT_OF_TIME = "the time budget ended the search"
_CRASHED_TOO_OFTEN = "the search stopped early: the target crashed or hung too often"
_TOO_SLOW = "the target is too slow for the largest cases; raise --timeout to run them"


class Search:
    """`progress` is told the number of cases so far. `keep` is told each new or smaller
    counterexample at once, so that it can be stored before anything ends the process.

    The time budget runs from `started`, or else from now. While `leaves_time` says so, the search
    ends at half of it."""

    def __init__(
        self,
        examiner: Examines,
        options: Options,
        progress: Callable[[int], None],
        keep: Callable[[FaultId, Counterexample], None],
        started: float | None = None,
        leaves_time: Callable[[], bool] = lambda: False,
    ) -> None:
        self._examiner, self._options = examiner, options
        self._progress, self._keep, self._leaves_time = progress, keep, leaves_time
        self._started = time.monotonic() if started is None else started
        shrinking_ends = self._started + BUDGET_WITH_SHRINKING * options.search.budget
        self._shrinker = Shrinker(examiner, keep, shrinking_ends)
        self._earlier: tuple[Any, ...] = ()
        self._pace = Pace()
        self._drawn = 0
        self._drawing_stopped = ""
        self.tally = Tally()
        self.stopped = ""
        """Why the search ended early or left cases out, if it did."""

    @property
    def counterexamples(self) -> Mapping[FaultId, Counterexample]:
        return self._shrinker.counterexamples

    def run_cases(
        self, cases: Iterable[tuple[str, Any]], share_of_budget: float = math.inf
    ) -> None:
        """Try ready-made cases, each with its origin. Those outside the domain are passed over."""
        contract, scope = self._examiner.contract, self._examiner.scope
        fitted = ((origin, contract.domain.fit(given, scope)) for origin, given in cases)
        within_domain = ((origin, case) for origin, case in fitted if case is not None)
        with_end = itertools.chain(within_domain, [("", None)])
        for (origin, case), (_, upcoming) in itertools.pairwise(with_end):
            if self.is_over():
                return
            if self._seconds() > share_of_budget * self._options.search.budget:
                self.stopped = _OUT_OF_TIME
                return
            try:
                self.try_case(case, origin, upcoming)
                self.shrink_new_faults()
            except NoRoom as error:
                self.stopped = f"some cases did not run: {error}"

    def run_generated(self, examples: int, seed: int) -> None:
        """Draw each stage's share of the examples, and then try the aimed cases."""
        cases, scope = self._examiner.contract.cases, self._examiner.scope
        stages = cases.stages(scope)
        quotas = _quotas([stage.share for stage in stages], examples)
        # Under a time budget, every stage still gets a turn, and so do the aimed cases.
        seconds_each = (self._options.search.budget - self._seconds()) / (len(stages) + 1)
        if cases.own_input:  # Its aimed cases are its plainest, so they make the best findings.
            self._run_aimed(examples, seconds_each)
        cases_before = self.tally.cases
        for index, (stage, quota) in enumerate(zip(stages, quotas, strict=True)):
            deadline = time.monotonic() + seconds_each
            goal = self.tally.cases + quota
            chance = random.Random(f"{seed}/{index}")
            while self.tally.cases < goal and not self.is_over():
                if not self._draw_until_fault(stage, goal - self.tally.cases, chance, deadline):
                    break
                self.shrink_new_faults()
        self._drawn, self._drawing_stopped = self.tally.cases - cases_before, self.stopped
        if cases.own_input is None:
            self._run_aimed(examples, seconds_each)
            # Whoever asks about their own input should not wait for this.
            self._shrink_unfinished(known=True)

    def _run_aimed(self, examples: int, seconds: float) -> None:
        aimed = self._aimed(examples, deadline=time.monotonic() + seconds)
        self.run_cases((SEARCH, case) for case in aimed)

    def raise_if_cut_short(self, quick_examples: int) -> None:
        """For a search that found nothing. A nightly one is meant to end with its budget, so the
        measure is what a quick one would draw."""
        least = math.ceil(_LEAST_SHARE_FOR_A_PASS * quick_examples)
        if self._drawing_stopped in (_OUT_OF_TIME, _CRASHED_TOO_OFTEN) and self._drawn < least:
            out_of_time = self._drawing_stopped == _OUT_OF_TIME
            advice = "; raise --budget, or ask for fewer with --examples" if out_of_time else ""
            raise CutShort(
                f"{self._drawing_stopped}, after {self._drawn} drawn cases, "
                f"and a pass takes at least {least}{advice}"
            )

    def _aimed(self, examples: int, deadline: float) -> Iterator[Any]:
        cases = self._examiner.contract.cases
        # A search that is shorter than usual, as for a slow target, leaves out the costly ones.
        is_short = examples < cases.examples
        for case in cases.aimed(self._examiner.scope):
            if time.monotonic() > deadline:
                self.stopped = _OUT_OF_TIME
                return
            cost = cases.cost(case)
            if is_short and cost > 1 + examples // _EXAMPLES_PER_AIMED_COST:
                continue
            if self._pace.would_outlast(cost, self._examiner.scope.call_seconds):
                self.stopped = _TOO_SLOW
            else:
                yield case

    def try_case(self, case: Any, origin: str, upcoming: Any = None) -> Verdict:
        """Examine a case that counts towards the check."""
        started = time.monotonic()
        verdict = self._examiner.examine(case, upcoming)
        self._pace.note(self._examiner.contract.cases.cost(case), time.monotonic() - started)
        self.tally.add(verdict)
        self._shrinker.note(case, verdict, self._now(origin))
        self._earlier = (*self._earlier[:1], case)
        self._progress(self.tally.cases)
        return verdict

    def is_over(self) -> bool:
        restarts = self._examiner.restarts - self._shrinker.restarts
        if restarts >= _MOST_RESTARTS * budget_factor(self._examiner.scope):
            self.stopped = _CRASHED_TOO_OFTEN
            return True
        if 2 * self._seconds() > self._options.search.budget and self._leaves_time():
            self.stopped = _OUT_OF_TIME
            return True
        found = any(not fault_id.known for fault_id in self.counterexamples)
        return found and self._options.search.stop_at_first

    def shrink_new_faults(self) -> None:
        self._shrink_unfinished(known=False)

    def _shrink_unfinished(self, *, known: bool) -> None:
        # Shrinking one fault may turn up another, so the next is looked up each time.
        while fault_id := self._first_unfinished(self.counterexamples, known=known):
            kept = self.counterexamples[fault_id]
            kept.finished = True
            # A crash that is already known is not worth more restarts.
            if not (known and kept.fault.kind in (Ending.CRASHED, Ending.HUNG)):
                self._shrinker.simplify(fault_id, self._now(kept.first_seen.origin))
                self._keep(fault_id, kept)
            if self._options.search.stop_at_first:
                return

    def _first_unfinished(self, among: Iterable[FaultId], *, known: bool) -> FaultId | None:
        for fault_id in among:
            if bool(fault_id.known) == known and not self.counterexamples[fault_id].finished:
                return fault_id
        return None

    def _draw_until_fault(
        self, stage: Stage[Any], examples: int, chance: random.Random, deadline: float
    ) -> bool:
        """One Hypothesis run, up to a new fault and its shrinking. True if it met one."""
        cases_before, same_chance = self.tally.cases, copy.copy(chance)
        fault_id = self._try_drawn(stage, examples, chance, deadline)
        if fault_id is None:
            return False
        # Hypothesis had moved on before the fault showed. It draws the same cases again, and this
        # time is told at once which of them fails.
        passes_left = self.tally.cases - cases_before - 1
        attempt = self._shrinker.for_hypothesis(fault_id, self._now(SEARCH))
        # A target may answer differently on a second try. Hypothesis must not see that.
        answers: dict[str, bool] = {}

        def fails(case: Any) -> bool:
            nonlocal passes_left
            if passes_left:
                passes_left -= 1
                return False
            if not answers:
                answers[repr(case)] = True
            if repr(case) not in answers:
                try:
                    answers[repr(case)] = attempt.fault_on(case) is not None
                except OutOfBudget:
                    raise drawing.Stop from None
            return answers[repr(case)]

        drawing.find(stage.cases, fails, examples, same_chance)
        return True

    def _try_drawn(
        self, stage: Stage[Any], examples: int, chance: random.Random, deadline: float
    ) -> FaultId | None:
        """Try each drawn case once the next is known, up to the first with a new fault."""
        waiting: list[Any] = []
        found: FaultId | None = None

        def try_waiting(upcoming: Any) -> None:
            nonlocal found
            verdict = self.try_case(waiting.pop(), SEARCH, upcoming)
            found = self._first_unfinished(verdict.faults, known=False)

        def take(case: Any) -> bool:
            if waiting:
                is_late = time.monotonic() > deadline
                try_waiting(None if is_late else case)
                if is_late:
                    self.stopped = _OUT_OF_TIME
                if found or is_late or self.is_over():
                    raise drawing.Stop
            waiting.append(case)
            return False

        drawing.find(stage.cases, take, examples, chance)
        if waiting:
            try_waiting(None)
        return found

    def _now(self, origin: str) -> Moment:
        return Moment(origin, self.tally.cases, self._seconds(), self._earlier)

    def _seconds(self) -> float:
        return time.monotonic() - self._started


def _quotas(shares: list[float], examples: int) -> list[int]:
    """Each stage gets at least one example. The first makes up for the rounding."""
    quotas = [max(1, round(examples * share / sum(shares))) for share in shares]
    quotas[0] = max(1, quotas[0] + examples - sum(quotas))
    return quotas
