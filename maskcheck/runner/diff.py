"""Two targets on the same cases: the smallest input on which they differ, and why."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from maskcheck import contracts
from maskcheck.cases.logits_file import LogitsFile
from maskcheck.contracts.base import Contract, Failure, Mishap, Scope, Target
from maskcheck.errors import CannotCheck
from maskcheck.runner import judging, recorded
from maskcheck.runner.check import Progress, to_finding
from maskcheck.runner.options import Conventions, Options, ordinary
from maskcheck.runner.results import Finding, Result
from maskcheck.runner.search import Key, Search, Verdict
from maskcheck.runner.subject import Subject, open_subject

KINDS = ("fault", "convention", "ties", "rounding")
"""From the gravest. The first two change what is sampled."""


@dataclass(frozen=True)
class Difference:
    kind: str
    about: str
    """The target at fault, or the conventions that explain it."""
    finding: Finding


@dataclass(frozen=True)
class Survey:
    """How far the two differ on recorded logits, at one setting."""

    setting: Mapping[str, float]
    rows: int
    masses: tuple[float, ...]
    """For each row that differs, the probability mass that only one of them keeps."""


@dataclass(frozen=True)
class Diff:
    sides: tuple[Result, Result]
    cases: int
    differences: tuple[Difference, ...]
    surveys: tuple[Survey, ...]
    notes: tuple[str, ...]
    interrupted: bool


def run_diff(
    contract_name: str,
    first: str | Target,
    second: str | Target,
    options: Options,
    progress: Progress,
) -> Diff:
    contract = contracts.load(contract_name)
    rows = recorded.open_rows(contract, options)
    with open_subject(contract, first, options) as a, open_subject(contract, second, options) as b:
        pair = _Pair(contract, a, b, _shared_scope(contract, a, b))
        examples = min(a.examples, b.examples)
        search = Search(
            contract,
            pair.scope,
            options,
            examine=pair.examine,
            lost=lambda: a.host.lost + b.host.lost,
            progress=lambda done: progress(done, planned),
        )
        surveys: list[Survey] = []
        planned, interrupted = examples, False
        try:
            if rows is None:
                probes = (contract.adapt(probe, pair.scope) for probe in contract.probes)
                search.run_cases(("probe", case) for case in probes if case is not None)
                search.run_stages(contract.stages(pair.scope), examples, options.pick_seed())
            else:
                settings = recorded.settings(contract, pair.scope, options)
                indices = recorded.spread(rows.count, options.examples or rows.count)
                planned = len(settings) * len(indices)
                surveys.extend(_survey(pair, search, rows, indices, at) for at in settings)
        except KeyboardInterrupt:
            interrupted = True
        if not search.cases and not interrupted:
            raise CannotCheck("no case ran: the two domains share none")
        differences = []
        for key, seen in search.sightings.items():
            kind, _, about = key.kind.partition(":")
            side = b if (kind, about) == ("fault", b.name) else a
            if (case := contract.adapt(seen.case, side.scope)) is not None:
                seen.case = case
            finding = to_finding(side, seen)
            if kind != "fault":
                finding = dataclasses.replace(finding, replay="")
            differences.append(Difference(kind, about, finding))
        differences.sort(key=lambda difference: KINDS.index(difference.kind))
        sides, notes = (
            (a.blank_result(), b.blank_result()),
            (search.stopped,) * bool(search.stopped),
        )
        return Diff(sides, search.cases, tuple(differences), tuple(surveys), notes, interrupted)


def _shared_scope(contract: Contract[Any], a: Subject, b: Subject) -> Scope:
    """The narrower of the two domains, key by key. Each side then restates a case in its own."""
    domain = {}
    for key, option in contract.domain.items():
        ours, theirs = a.scope.domain[key], b.scope.domain[key]
        domain[key] = theirs if ours == option.values[0] else ours
        if option.widens and ours != theirs:
            domain[key] = option.values[0]
        elif option.values[0] not in (ours, theirs):
            common = [value for value in ours.split(",") if value in theirs.split(",")]
            if option.many and not common:
                raise CannotCheck(f"{a.name} takes {key}={ours}, but {b.name} takes {theirs}")
            domain[key] = ",".join(common) or min(ours, theirs, key=option.values.index)
    scope = dataclasses.replace(
        a.scope, domain=domain, keywords=a.scope.keywords & b.scope.keywords
    )
    for group in contract.signature.required:
        if scope.keywords.isdisjoint(group):
            raise CannotCheck(f"{a.name} and {b.name} share none of: {', '.join(group)}")
    return ordinary(contract, scope)


@dataclass
class _Pair:
    contract: Contract[Any]
    a: Subject
    b: Subject
    scope: Scope
    last: tuple[Any, ...] = ()
    """The two outcomes of the last case."""

    def examine(self, case: Any) -> Verdict:
        sides = [
            dataclasses.replace(side, scope=ordinary(self.contract, side.scope))
            for side in (self.a, self.b)
        ]
        cases = [self.contract.adapt(case, side.scope) for side in sides]
        self.last = ()
        if any(case is None for case in cases):
            return Verdict({})
        self.last = tuple(s.host.call(c, s.scope) for s, c in zip(sides, cases, strict=True))
        return Verdict(dict(self._explain(sides, cases)))

    def _explain(self, sides: list[Subject], cases: list[Any]) -> Iterator[tuple[Key, Failure]]:
        runs = list(zip(sides, cases, self.last, strict=True))
        faults = [(side, f) for side, case, outcome in runs for f in side.judge(case, outcome)]
        for side, failure in faults:
            yield Key(failure.property, f"fault:{side.name}"), failure
        if faults:
            return
        for (side, case, outcome), other in zip(runs, reversed(sides), strict=True):
            under = functools.partial(judging.judge, self.contract, case, outcome, side.scope)
            if failures := under(other.conventions):
                # Blame one convention, if it alone makes the difference.
                alone: list[Conventions] = [
                    {**side.conventions, key: other.conventions[key]} for key in side.conventions
                ]
                keys = [k for k, c in zip(side.conventions, alone, strict=True) if under(c)]
                for key in keys:
                    sentence = f"{side.name}, by the rules of {other.name}: {failures[0].sentence}"
                    failure = dataclasses.replace(failures[0], sentence=sentence)
                    yield Key(kind=f"convention:{key}"), failure
                return
        differ = self.contract.differ
        if differ is not None and (found := differ(cases[0], *self.last)):
            yield Key(kind=found.kind), found


def _survey(
    pair: _Pair, search: Search, rows: LogitsFile, indices: list[int], at: Mapping[str, float]
) -> Survey:
    assert pair.contract.recorded is not None
    masses, ran = [], 0
    for index in indices:
        case = recorded.case_at(rows, index, pair.contract, pair.scope, at)
        search.try_case(case, f"{recorded.ORIGIN}, row {index}")
        if pair.last:
            ran += 1
            failed = any(isinstance(outcome, Mishap) for outcome in pair.last)
            mass = 1.0 if failed else pair.contract.recorded.mass_between(case, *pair.last)
            masses += [] if mass is None else [mass]
        search.finish(known=False)
        if search.over():
            break
    return Survey(at, ran, tuple(masses))
