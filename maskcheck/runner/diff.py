"""Two targets on the same cases: the smallest input on which they differ, and why."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from maskcheck import registry
from maskcheck.errors import CannotCheck
from maskcheck.kit import DifferenceKind, Fault, Recognised, Scope, Target
from maskcheck.model.contract import AnyContract
from maskcheck.runner import surveys, targets
from maskcheck.runner.check import Progress
from maskcheck.runner.examiner import Examiner, open_examiner
from maskcheck.runner.findings import Drafts, from_counterexample
from maskcheck.runner.hints import Hints, hints_afresh
from maskcheck.runner.limits import Limit, read_limits
from maskcheck.runner.options import Options, without_strict
from maskcheck.runner.results import NOT_EXERCISED, PROBE, Finding, Result
from maskcheck.runner.search import Search
from maskcheck.runner.shrinking import Counterexample
from maskcheck.runner.surveys import Survey, Surveyor
from maskcheck.runner.targets import ResolvedTarget
from maskcheck.runner.verdicts import FaultId, Tally, Verdict
from maskcheck.targets.naming import check_all_used

# Every contract has these two kinds. It may add its own, for outcomes that are both right.
FAULT = DifferenceKind("fault", "a fault", harmless=False)
CONVENTION = DifferenceKind("convention", "a convention", harmless=False)


@dataclass(frozen=True)
class Difference:
    kind: DifferenceKind
    about: str
    """The target at fault, or the convention that explains it."""
    finding: Finding


@dataclass(frozen=True)
class Diff:
    sides: tuple[Result, Result]
    cases: int
    differences: tuple[Difference, ...]
    not_compared: Mapping[str, str]
    """The properties that no case exercised on both targets, each with the reason."""
    surveyed: str
    """The rows that the surveys ran on."""
    surveys: tuple[Survey, ...]
    limits: tuple[Limit, ...]
    notes: tuple[str, ...]
    interrupted: bool
    hints: Hints
    """The domain that a user's target, which is at fault, seems to be written for."""


def run_diff(
    contract_name: str,
    first: str | Target,
    second: str | Target,
    options: Options,
    progress: Progress,
    limits: Mapping[str, float] | None = None,
) -> Diff:
    contract = registry.contract(contract_name)
    both = [
        targets.resolve(contract.name, target, options.target.lift) for target in (first, second)
    ]
    bounds = read_limits(contract, limits or {})
    file = surveys.open_file(contract, options)
    with (
        open_examiner(contract, both[0], _options_for(contract, both[0], options)) as a,
        open_examiner(contract, both[1], _options_for(contract, both[1], options)) as b,
    ):
        check_all_used(options.target.naming, (*a.nameable, *b.nameable))
        a, b = _as_it_is_right(a), _as_it_is_right(b)
        pair, drafts = _Pair(a, b, options.target.domain), Drafts()
        examples, seed = min(a.examples, b.examples), options.search.pick_seed()
        surveyor = Surveyor(pair, file, options, examples, seed)
        planned = surveyor.cases + (examples if file is None else 0)
        search = Search(
            pair,
            options,
            progress=lambda done: progress(done, planned),
            keep=lambda fault_id, found: drafts.keep(pair.side_of(fault_id), fault_id, found),
        )
        surveyed: list[Survey] = []
        interrupted = False
        try:
            if file is None:
                search.run_cases((PROBE, probe) for probe in contract.conventions.probes)
                search.run_generated(examples, seed)
            surveyed.extend(surveyor.run(search))
        except KeyboardInterrupt:
            interrupted = True
        differences = [pair.difference(*item) for item in search.counterexamples.items()]
        differences.sort(key=lambda difference: pair.kinds.index(difference.kind))
        drafts.discard()
        if search.tally.judged_nothing and not differences and not interrupted:
            raise CannotCheck("nothing was compared: no case got an answer from both targets")
        if not (differences or interrupted):
            search.raise_if_cut_short(min(a.quick_examples, b.quick_examples))
        hints = Hints({}, ())
        if not interrupted:
            # The differences stand without hints, so an impatient Ctrl-C loses nothing.
            with contextlib.suppress(KeyboardInterrupt, CannotCheck):
                hints = _hints(pair, differences, examples, seed)
        return Diff(
            sides=(dataclasses.replace(a.blank_result(), seed=seed), b.blank_result()),
            cases=search.tally.cases,
            differences=tuple(differences),
            not_compared=pair.not_compared(search.tally),
            surveyed=surveyor.describe(surveyed),
            surveys=tuple(surveyed),
            limits=bounds,
            notes=tuple(filter(None, (*_forms(a, b), search.stopped, file.note if file else ""))),
            interrupted=interrupted,
            hints=hints,
        )


def _options_for(contract: AnyContract, target: ResolvedTarget, options: Options) -> Options:
    """`--domain` chooses the cases for both. A bundled target still gets them in its own form, and
    within the bounds that its adapter declares, or it would be blamed for the other's needs."""
    if target.adapter is None:
        return options
    bounds = [key for key in target.adapter.domain if not contract.domain.options[key].widens]
    options.target.full_domain(contract, target.adapter)  # It refuses an unknown value of any key.
    forms = [key for key, option in contract.domain.options.items() if option.is_form]
    settled = (*forms, *bounds)
    domain = {key: value for key, value in options.target.domain.items() if key not in settled}
    return options.but(domain=domain)


def _hints(pair: "_Pair", differences: list[Difference], examples: int, seed: int) -> Hints:
    """Those of the first user's target at fault that would change the cases of this diff."""

    def run_every_case(search: Search) -> None:
        search.run_cases((PROBE, probe) for probe in pair.contract.conventions.probes)
        search.run_generated(examples, seed)

    at_fault = {one.about for one in differences if one.kind is FAULT}
    for side in pair.sides:
        if side.target.name in at_fault and not side.target.bundled:
            # Its doubt has been settled already, by `_as_it_is_right`.
            settled = dataclasses.replace(side, recognised=Recognised())
            hints = hints_afresh(settled, run_every_case)
            if not hints.domain.items() <= pair.scope.domain.items():
                named = tuple(f"{side.target.name}: {words}" for words in hints.sentences)
                return Hints(hints.domain, named)
    return Hints({}, ())


def _as_it_is_right(side: Examiner) -> Examiner:
    """`--domain` applies to both targets, so it cannot settle a doubt about one of them."""
    doubt = side.recognised.doubt
    return side.within({doubt.key: doubt.value}) if doubt else side


def _forms(*sides: Examiner) -> Iterator[str]:
    for side in sides:
        yield from (f"{side.target.name}: {words}" for words in side.form_notes)
        if doubt := side.recognised.doubt:
            yield f"{side.target.name} is run with {doubt.key}={doubt.value}. {doubt.sentence}"


class _Pair:
    """Examines a case on two targets. Its "faults" are the differences between them."""

    def __init__(self, a: Examiner, b: Examiner, domain: Mapping[str, str]) -> None:
        self.contract = contract = a.contract
        self.scope = _shared_scope(contract, a, b, domain)
        self.sides = [
            dataclasses.replace(side, scope=without_strict(contract, side.scope)) for side in (a, b)
        ]
        self.kinds = [
            FAULT,
            CONVENTION,
            *(contract.comparison.kinds if contract.comparison else ()),
        ]
        self.last_outcomes: list[Any] = []
        """Those of the last case. Empty if one side could not be given it."""

    @property
    def restarts(self) -> float:
        return sum(side.restarts for side in self.sides)

    def examine(self, case: Any, upcoming: Any = None) -> Verdict:
        self.last_outcomes = []
        cases = [side.fit(case) for side in self.sides]
        if any(own is None for own in cases):
            return Verdict({})
        runs = [
            (side, own, side.host.call(own, side.scope))
            for side, own in zip(self.sides, cases, strict=True)
        ]
        self.last_outcomes = [outcome for _, _, outcome in runs]
        rulings = [side.judge(own, outcome) for side, own, outcome in runs]
        found = {
            FaultId(fault.property, FAULT.name, about=side.target.name): fault
            for side, ruling in zip(self.sides, rulings, strict=True)
            for fault in ruling.faults
        }
        if not found:
            found = dict(_by_convention(*runs[0], self.sides[1]))
        if not found:
            found = dict(_by_convention(*runs[1], self.sides[0]))
        if not found and self.contract.comparison is not None:
            fault = self.contract.comparison.differ(cases[0], *self.last_outcomes)
            found = {FaultId(kind=fault.kind): fault} if fault else {}
        return Verdict(found, rulings[0].tested & rulings[1].tested)

    def side_of(self, fault_id: FaultId) -> Examiner:
        """The target under whose name a difference is stored."""
        first, second = self.sides
        return (
            second
            if fault_id.kind == FAULT.name and fault_id.about == second.target.name
            else first
        )

    def difference(self, fault_id: FaultId, found: Counterexample) -> Difference:
        side = self.side_of(fault_id)
        as_given = side.fit(found.case) or found.case
        finding = from_counterexample(side, dataclasses.replace(found, case=as_given))
        (kind,) = (kind for kind in self.kinds if kind.name == fault_id.kind)
        if kind is not FAULT:  # Each side would pass a replay.
            finding = dataclasses.replace(finding, replay="")
        return Difference(kind, fault_id.about, finding)

    def not_compared(self, tally: Tally) -> dict[str, str]:
        reasons = {}
        for claim in self.contract.properties:
            if not claim.strict and claim.name not in tally.tested:
                lacking = [
                    f"{side.target.name}: {side.left_out[claim.name]}"
                    for side in self.sides
                    if claim.name in side.left_out
                ]
                untested = claim.if_untested or NOT_EXERCISED
                reasons[claim.name] = "; ".join(dict.fromkeys(lacking)) or untested
        return reasons


def _by_convention(
    side: Examiner, case: Any, outcome: Any, other: Examiner
) -> Iterator[tuple[FaultId, Fault]]:
    """Each convention of the other target that, alone, makes this right outcome wrong."""

    def faults_under(keys: list[str]) -> list[Fault]:
        conventions = {**side.conventions, **{key: other.conventions[key] for key in keys}}
        return dataclasses.replace(side, conventions=conventions).judge(case, outcome).faults

    if side.conventions == other.conventions:
        return
    faults = faults_under(list(side.conventions))
    for key in side.conventions:
        if faults and faults_under([key]):
            by_rules = f"{side.target.name}, by the rules of {other.target.name}"
            fault = dataclasses.replace(faults[0], sentence=f"{by_rules}: {faults[0].sentence}")
            yield FaultId(kind=CONVENTION.name, about=key), fault


def _shared_scope(
    contract: AnyContract, a: Examiner, b: Examiner, given: Mapping[str, str]
) -> Scope:
    """For each key not `given`, the narrower value. Each side restates a case in its own domain."""
    names = a.target.name, b.target.name
    domain = {}
    for key, option in contract.domain.options.items():
        default, first, second = option.values[0], a.scope.domain[key], b.scope.domain[key]
        common = [value for value in first.split(",") if value in second.split(",")]
        if key in given:
            domain[key] = given[key]
        elif option.widens and first != second:
            domain[key] = default
        elif default in (first, second):
            domain[key] = second if first == default else first
        elif common:
            domain[key] = ",".join(common)
        elif option.many:
            raise CannotCheck(f"{names[0]} takes {key}={first}, but {names[1]} takes {second}")
        else:
            domain[key] = min(first, second, key=option.values.index)
    keywords = a.scope.keywords & b.scope.keywords
    for group in contract.signature.required:
        if keywords.isdisjoint(group):
            raise CannotCheck(f"{names[0]} and {names[1]} share none of: {', '.join(group)}")
    return without_strict(contract, dataclasses.replace(a.scope, domain=domain, keywords=keywords))
