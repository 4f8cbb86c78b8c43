"""The search: draw cases, keep the smallest one for each distinct fault, and go on.

Hypothesis stops at its first failure. So each fault is shrunk and set aside, and a new Hypothesis
run takes over the examples that are left: one failing property does not hide the others.
"""

import contextlib
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from maskcheck.contracts.base import Contract, Failure, Scope, Stage
from maskcheck.runner import drawing
from maskcheck.runner.options import Options

# Allowances in a quick check: work is in `Contract.cost`, and loss is in worker restarts.
_HYPOTHESIS_WORK, _SIMPLER_WORK, _SHRINK_SECONDS = 120, 1500, 20.0
_SHRINK_LOSS, _SEARCH_LOSS = 3, 12
_NIGHTLY_FACTOR = 10


class Key(NamedTuple):
    """What makes two failures the same fault."""

    property: str = ""
    kind: str = ""
    known: str = ""
    """The id of the known finding that excuses it."""


@dataclass(frozen=True)
class Verdict:
    failures: dict[Key, Failure]
    reached: Iterable[str] = ()
    judged: frozenset[str] = frozenset()
    """The properties that the case put to the test."""
    excused_under: frozenset[str] = frozenset()
    """The properties under which a failure was excused."""


@dataclass
class Sighting:
    """The smallest case so far that shows one fault."""

    case: Any
    failure: Failure
    origin: str
    after_cases: int
    after_seconds: float
    earlier: tuple[Any, ...]
    """The first case of the check, and the one just before the fault first showed."""
    finished: bool = False
    fully_shrunk: bool = False


@dataclass
class Search:
    contract: Contract[Any]
    scope: Scope
    options: Options
    examine: Callable[[Any], Verdict]
    lost: Callable[[], float]
    progress: Callable[[int], None]

    cases: int = 0
    judged: set[str] = field(default_factory=set)
    reached: Counter[str] = field(default_factory=Counter)
    excused: Counter[str] = field(default_factory=Counter)
    excused_under: set[str] = field(default_factory=set)
    sightings: dict[Key, Sighting] = field(default_factory=dict)
    stopped: str = ""
    """Why the search ended early."""
    started: float = field(default_factory=time.monotonic)
    _earlier: tuple[Any, ...] = ()
    _lost_shrinking: float = 0.0

    def run_cases(self, cases: Iterable[tuple[str, Any]]) -> None:
        """Try ready-made cases, each with its origin."""
        for origin, case in cases:
            if self.over():
                return
            self.try_case(case, origin)
            self.finish(known=False)

    def run_stages(self, stages: Sequence[Stage[Any]], examples: int, seed: int) -> None:
        total = sum(stage.share for stage in stages)
        quotas = [max(1, round(examples * stage.share / total)) for stage in stages]
        quotas[0] = max(1, quotas[0] + examples - sum(quotas))
        seconds = self.options.budget - (time.monotonic() - self.started)
        for index, (stage, quota) in enumerate(zip(stages, quotas, strict=True)):
            # Under a time budget, every stage still gets a turn.
            until = time.monotonic() + seconds / len(stages)
            goal, chance = self.cases + quota, random.Random(f"{seed}/{index}")
            while self.cases < goal and not self.over():
                if not self._hunt(stage, goal - self.cases, chance, until):
                    break
                self.finish(known=False)
        self.finish(known=True)

    @property
    def _factor(self) -> int:
        return _NIGHTLY_FACTOR if self.scope.profile == "nightly" else 1

    def over(self) -> bool:
        if self.lost() - self._lost_shrinking >= _SEARCH_LOSS * self._factor:
            self.stopped = "the search stopped early: the target crashed or hung too often"
            return True
        return self.options.stop_at_first and any(not key.known for key in self.sightings)

    def try_case(self, case: Any, origin: str) -> Verdict:
        """Examine a case that counts towards the check."""
        verdict = self.examine(case)
        self.cases += 1
        self.judged |= verdict.judged
        self.reached.update(set(verdict.reached))
        self.excused.update(key.known for key in verdict.failures if key.known)
        self.excused_under |= verdict.excused_under
        self._note(case, verdict, origin)
        self._earlier = (*self._earlier[:1], case)
        self.progress(self.cases)
        return verdict

    def _note(self, case: Any, verdict: Verdict, origin: str) -> None:
        for key, failure in verdict.failures.items():
            seen = self.sightings.get(key)
            if key.known and origin != "search":
                continue
            if seen is None:
                seconds = time.monotonic() - self.started
                seen = Sighting(case, failure, origin, self.cases, seconds, self._earlier)
                self.sightings[key] = seen
            elif not seen.finished and self._size(case) < self._size(seen.case):
                seen.case, seen.failure = case, failure

    def _size(self, case: Any) -> tuple[int, int]:
        return self.contract.cost(case), len(repr(case))

    @contextlib.contextmanager
    def _allowance(self, work: int, loss: int) -> Iterator[Callable[[Any], bool]]:
        """Gives a function that says whether one more case may be tried while shrinking."""
        # One bug often breaks many properties. Later findings get less, to bound the whole check.
        finished = sum(seen.finished for seen in self.sightings.values())
        lost, left = self.lost(), work * self._factor // (1 + finished // 2)
        until = time.monotonic() + _SHRINK_SECONDS * self._factor

        def allows(case: Any) -> bool:
            nonlocal left
            left -= self.contract.cost(case)
            return left >= 0 and self.lost() - lost < loss and time.monotonic() < until

        try:
            yield allows
        finally:
            self._lost_shrinking += self.lost() - lost

    def _hunt(self, stage: Stage[Any], examples: int, chance: random.Random, until: float) -> bool:
        """One Hypothesis run, up to a new fault and its shrinking. True if it met one."""
        wanted: Key | None = None
        first = self.cases
        allows: Callable[[Any], bool]
        # A target may answer differently on a second try. Hypothesis must not see that.
        answers: dict[str, bool] = {}

        def fails(case: Any) -> bool:
            nonlocal wanted, allows
            if wanted is None:
                late = self.cases > first and time.monotonic() > until
                if late:
                    self.stopped = "the time budget ended the search"
                if late or self.over():
                    raise drawing.Stop
                keys = self.try_case(case, "search").failures
                wanted = next(
                    (k for k in keys if not (k.known or self.sightings[k].finished)), None
                )
                if wanted is None:
                    return False
                allowance = self._allowance(_HYPOTHESIS_WORK, _SHRINK_LOSS * self._factor)
                allows, answers[repr(case)] = stack.enter_context(allowance), True
            if repr(case) not in answers:
                if not allows(case):
                    raise drawing.Stop
                verdict = self.examine(case)
                self._note(case, verdict, "search")
                answers[repr(case)] = wanted in verdict.failures
            return answers[repr(case)]

        with contextlib.ExitStack() as stack:
            drawing.find(stage.cases, fails, examples, chance)
        return wanted is not None

    def finish(self, *, known: bool) -> None:
        """Shrink each new sighting as far as `Contract.simpler` goes."""
        while key := next(
            (
                k
                for k, seen in self.sightings.items()
                if bool(k.known) == known and not seen.finished
            ),
            None,
        ):
            seen = self.sightings[key]
            seen.finished = True
            if not known or seen.failure.kind not in ("crashed", "hung"):
                self._simplify(key, seen)
            if self.options.stop_at_first:
                return

    def _simplify(self, key: Key, seen: Sighting) -> None:
        tried = {hash(repr(seen.case))}
        with self._allowance(_SIMPLER_WORK, _SHRINK_LOSS * self._factor) as allows:
            while not seen.fully_shrunk:
                for simpler in self.contract.simpler(seen.case):
                    case = self.contract.adapt(simpler, self.scope)
                    if case is None or hash(repr(case)) in tried:
                        continue
                    if not allows(case):
                        return
                    tried.add(hash(repr(case)))
                    verdict = self.examine(case)
                    self._note(case, verdict, seen.origin)
                    if key in verdict.failures:
                        seen.case, seen.failure = case, verdict.failures[key]
                        break
                else:
                    seen.fully_shrunk = True
