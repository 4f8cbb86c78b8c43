"""Works out the domain that a failing target seems to be written for, by trying it.

A hint that hides a bug is worse than none. So a domain key is offered only if

1. the target handled the form of input in no case at all,
2. the faults of those cases go away when that form, and nothing else, is taken from them, and
3. each fault that has another cause still shows under the key.
"""

import copy
import dataclasses
import itertools
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from maskcheck.kit import RUNS, Allowance, Fault, Form
from maskcheck.runner import drawing
from maskcheck.runner.examiner import Examiner, OutOfTime
from maskcheck.runner.search import BUDGET_WITH_SHRINKING, Search
from maskcheck.runner.verdicts import FaultId, Verdict

Domain = Mapping[str, str]

_BASELINE_CASES = 40
_MOST_DRAWN_FOR_A_FORM = 400
_ENOUGH_FAILURES = 12
_MOST_RETRIED = 25
"""For each fault, the cases that are tried again under a hint."""
_MOST_RESTARTS = 12


@dataclass(frozen=True)
class Hints:
    domain: Domain
    """The keys to add to the user's own."""
    sentences: tuple[str, ...]


class Watched:
    """An examiner that remembers which forms the target has handled, and which cases failed."""

    def __init__(self, examiner: Examiner, *, hide_faults: bool = False) -> None:
        """With `hide_faults`, a search over it sees no fault, and so shrinks nothing."""
        self.examiner, self._hide_faults = examiner, hide_faults
        self.contract, self.scope = examiner.contract, examiner.scope
        self._never_handled = [hint for hint in _open_hints(examiner) if isinstance(hint, Form)]
        self._failed_on: set[str] = set()
        """The keys of the forms that a failing case had."""
        self.failures: dict[FaultId, list[tuple[Any, Fault]]] = defaultdict(list)

    @property
    def restarts(self) -> float:
        return self.examiner.restarts

    @property
    def suspects(self) -> list[Form[Any]]:
        """A short check may not have met each form of a key, so all of them are tried."""
        return [form for form in self._never_handled if form.key in self._failed_on]

    def examine(self, case: Any, upcoming: Any = None) -> Verdict:
        verdict = self.examiner.examine(case, upcoming)
        new = {key: fault for key, fault in verdict.faults.items() if not key.known}
        for fault_id, fault in new.items():
            self.failures[fault_id].append((case, fault))
        shown = [form for form in self._never_handled if _shows(form, case)]
        if new:
            self._failed_on.update(form.key for form in self._never_handled if form.present(case))
        elif shown and not verdict.faults:
            self._never_handled = [form for form in self._never_handled if form not in shown]
        return dataclasses.replace(verdict, faults={}) if self._hide_faults else verdict


def find_hints(watched: Watched, run_every_case: Callable[[Search], None]) -> Hints:
    """`watched` has seen a whole check, and `run_every_case` repeats that check."""
    examiner = watched.examiner
    started = time.monotonic() if examiner.loaded_at is None else examiner.loaded_at
    deadline = started + BUDGET_WITH_SHRINKING * examiner.options.search.budget
    watched = copy.copy(watched)
    watched.examiner = dataclasses.replace(examiner, deadline=deadline)
    domain: dict[str, str] = {}
    sentences = []
    try:
        for sentence in _each_hint(watched, run_every_case, domain):
            sentences.append(sentence)
    except OutOfTime:
        sentences.append("The time budget ended before every domain key was tried.")
    return Hints(domain, tuple(sentences))


def _each_hint(
    watched: Watched, run_every_case: Callable[[Search], None], domain: dict[str, str]
) -> Iterator[str]:
    """The sentences. Each hint's key is added to `domain` as its sentence is given."""
    examiner = watched.examiner
    if doubt := examiner.recognised.doubt:
        domain[doubt.key] = doubt.value
        yield f"{doubt.sentence}: --domain {doubt.key}={doubt.value}"
        examiner = examiner.within(domain)
        watched = _watch_again(examiner, run_every_case)
    unsupported = _unsupported_forms(examiner, watched.suspects)
    for key, forms in _by_key(unsupported).items():
        handled_none = f"It handled no case with {_either(form.words for form in forms)}"
        value = _value_that_leaves_out(forms)
        if value is None or _hides_a_fault(watched, unsupported, {**domain, key: value}):
            yield (
                f"{handled_none}. No domain key leaves that out and hides nothing else, "
                "so handle it in a wrapper."
            )
        else:
            domain[key] = value
            yield f"{handled_none}: --domain {key}={value}"

    if domain.keys() - examiner.options.target.domain.keys():
        # Most cases failed for their form, so they said little about the answers. Ask again.
        watched = _watch_again(examiner.within(domain), run_every_case)
    for allowance in _allowances_that_help(watched):
        domain[allowance.key] = allowance.value
        flag = f"--domain {allowance.key}={allowance.value}"
        yield f"Some findings go away if {allowance.words}: {flag}"


def hints_afresh(examiner: Examiner, run_every_case: Callable[[Search], None]) -> Hints:
    """For a target that has failed outside a check of its own."""
    return find_hints(_watch_again(examiner, run_every_case), run_every_case)


def _watch_again(examiner: Examiner, run_every_case: Callable[[Search], None]) -> Watched:
    watched = Watched(examiner, hide_faults=True)
    run_every_case(Search(watched, examiner.options, lambda done: None, lambda *found: None))
    return watched


def _open_hints(examiner: Examiner) -> list[Form[Any] | Allowance[Any]]:
    """What the user declared stands, and so does all that a bundled target's adapter did."""
    if examiner.target.bundled:
        return []
    hints = examiner.contract.domain.hints(examiner.scope)
    return [hint for hint in hints if hint.key not in examiner.options.target.domain]


def _shows(form: Form[Any], case: Any) -> bool:
    return form.present(case) and form.telling(case)


def _by_key(forms: Iterable[Form[Any]]) -> dict[str, list[Form[Any]]]:
    grouped = defaultdict(list)
    for form in forms:
        grouped[form.key].append(form)
    return grouped


def _value_that_leaves_out(forms: Sequence[Form[Any]]) -> str | None:
    common = [value for value in forms[0].values if all(value in form.values for form in forms)]
    return common[0] if common else None


def _either(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} or {last}" if first else last


def _unsupported_forms(examiner: Examiner, suspects: Sequence[Form[Any]]) -> list[Form[Any]]:
    """A rare form may only ever have come together with the true cause. So leave out every
    suspect, and let them back in one key at a time."""
    if not suspects:
        return []
    by_key = _by_key(suspects)
    narrowest = [dict.fromkeys(form.values[-1] for form in forms) for forms in by_key.values()]
    choices = [dict(zip(by_key, values, strict=True)) for values in itertools.product(*narrowest)]
    # Another form of input, such as probabilities, is no narrower, and may be the wrong one.
    options = examiner.contract.domain.options
    as_given = [{k: v for k, v in one.items() if not options[k].is_form} for one in choices]
    choices = [one for one in as_given if one not in choices] + choices
    baselines = [_Baseline(examiner, choice) for choice in choices]
    baseline = max(baselines, key=lambda one: one.passed)
    if not baseline.passed:
        return []

    unsupported = []
    for key, forms in by_key.items():
        others = {other: value for other, value in baseline.domain.items() if other != key}
        left_out = [form for form in forms if baseline.domain.get(key) in form.values]
        for form, failures in _failures_of(left_out, examiner.within(others)).items():
            cured = sum(baseline.cures(case, faults) for case, faults in failures)
            if 2 * cured > len(failures):
                unsupported.append(form)
    return unsupported


class _Baseline:
    """How the target does on small cases that have none of the suspect forms."""

    def __init__(self, examiner: Examiner, domain: Domain) -> None:
        self.domain, self._examiner = domain, examiner.within(domain)
        self.passed = 0
        self._faults_seen: set[FaultId] = set()
        _try_small_cases(self._examiner, _BASELINE_CASES, self._try)

    def _try(self, case: Any) -> None:
        faults = _new_faults(self._examiner, case)
        self.passed += not faults
        self._faults_seen |= faults

    def cures(self, case: Any, faults: set[FaultId]) -> bool:
        """Whether one of these faults goes away with the form."""
        restated = self._examiner.fit(case)
        if restated is None:  # An empty batch, say, has no equal without its form.
            return bool(faults - self._faults_seen)
        remaining = _new_faults(self._examiner, restated)
        crashes_instead = any(one.property == RUNS.name for one in remaining - faults)
        return bool(faults - remaining) and not crashes_instead


def _try_small_cases(examiner: Examiner, most: int, try_case: Callable[[Any], None]) -> None:
    restart_limit = examiner.restarts + _MOST_RESTARTS

    def never_fails(case: Any) -> bool:
        if examiner.restarts >= restart_limit:
            raise drawing.Stop
        try_case(case)
        return False

    smallest = examiner.contract.cases.stages(examiner.scope)[0]
    drawing.find(smallest.cases, never_fails, most, random.Random(0))


def _new_faults(examiner: Examiner, case: Any) -> set[FaultId]:
    return {fault_id for fault_id in examiner.examine(case).faults if not fault_id.known}


def _failures_of(
    forms: Sequence[Form[Any]], examiner: Examiner
) -> dict[Form[Any], list[tuple[Any, set[FaultId]]]]:
    """Failing cases of each form. A form that passed even once is not in the answer."""
    failures: dict[Form[Any], list[tuple[Any, set[FaultId]]]] = {form: [] for form in forms}

    def try_case(case: Any) -> None:
        undecided = [form for form, seen in failures.items() if len(seen) < _ENOUGH_FAILURES]
        if not undecided:
            raise drawing.Stop
        shown = [form for form in undecided if _shows(form, case)]
        faults = _new_faults(examiner, case) if shown else set()
        for form in shown:
            if faults:
                failures[form].append((case, faults))
            else:
                del failures[form]

    _try_small_cases(examiner, _MOST_DRAWN_FOR_A_FORM, try_case)
    return failures


def _hides_a_fault(watched: Watched, unsupported: Sequence[Form[Any]], domain: Domain) -> bool:
    """Whether some fault showed without any unsupported form, and would no longer show at all."""
    narrowed = watched.examiner.within(domain)
    for failures in watched.failures.values():
        cases = [case for case, _ in failures]
        own_fault = [case for case in cases if not any(f.present(case) for f in unsupported)]
        restated = (narrowed.fit(case) for case in own_fault)
        kept = itertools.islice((case for case in restated if case is not None), _MOST_RETRIED)
        if own_fault and not any(_new_faults(narrowed, case) for case in kept):
            return True
    return False


def _allowances_that_help(watched: Watched) -> list[Allowance[Any]]:
    """The fewest allowances under which every finding ends.

    If one finding remains there are none, since that bug may be the cause of the others too.
    """
    offered = [hint for hint in _open_hints(watched.examiner) if isinstance(hint, Allowance)]
    needed: list[Allowance[Any]] = []
    for fault_id, failures in watched.failures.items():
        unused = [allowance for allowance in offered if allowance not in needed]
        for size in range(len(unused) + 1):
            tries = ([*needed, *more] for more in itertools.combinations(unused, size))
            enough = next((one for one in tries if _ends(watched, fault_id, failures, one)), None)
            if enough is not None:
                needed = enough
                break
        else:
            return []
    return needed


def _ends(
    watched: Watched,
    fault_id: FaultId,
    failures: Sequence[tuple[Any, Fault]],
    allowances: Sequence[Allowance[Any]],
) -> bool:
    """Whether no case that showed this fault shows it under the allowances that may explain it.

    Another allowance might take the fault from a case for a reason of its own, and so hide a bug.
    """
    by_domain = defaultdict(list)
    for case, fault in failures:
        explaining = tuple((a.key, a.value) for a in allowances if a.may_explain(case, fault))
        by_domain[explaining].append(case)
    if () in by_domain:
        return False
    for domain, cases in by_domain.items():
        lenient = watched.examiner.within(dict(domain))
        kept = (case for case in map(lenient.fit, cases) if case is not None)
        retried = itertools.islice(kept, _MOST_RETRIED)
        if any(fault_id in lenient.examine(case).faults for case in retried):
            return False
    return True
