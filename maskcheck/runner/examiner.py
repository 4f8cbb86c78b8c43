"""Calls a loaded target on a case and judges the outcome."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from maskcheck.corpus.known import Known
from maskcheck.errors import OwnError
from maskcheck.kit import Fault, Recognised, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner import judging
from maskcheck.runner.options import OpenConventions, Options, left_out, without_strict
from maskcheck.runner.results import NOT_EXERCISED, Finding, PropertyResult, Result
from maskcheck.runner.targets import ResolvedTarget
from maskcheck.runner.verdicts import FaultId, Tally, Verdict
from maskcheck.runner.workers.hosts import Host, open_host
from maskcheck.targets.naming import check_keywords

_TUNING_SHARE = 0.5
"""Of a time budget, this much may go to timing the target and to inferring its conventions."""


class OutOfTime(Exception):
    """An examiner's deadline has passed."""


@dataclass(frozen=True)
class Examiner:
    """One target under one contract, with its scope and conventions worked out."""

    contract: AnyContract
    target: ResolvedTarget
    host: Host
    options: Options
    scope: Scope
    left_out: Mapping[str, str]
    """The properties that are not in scope, each with the reason."""
    pinned: OpenConventions
    conventions: OpenConventions
    known: Sequence[Known] = ()
    recognised: Recognised = dataclasses.field(default_factory=Recognised)
    loaded_at: float | None = None
    """When its target had loaded. Recognising the form may compile, so that counts as search."""
    deadline: float = math.inf
    """After this `time.monotonic()`, it raises `OutOfTime` in place of examining a case."""

    def examine(self, case: Any, upcoming: Any = None) -> Verdict:
        """A worker may start on the `upcoming` case while this one is judged."""
        if time.monotonic() > self.deadline:
            raise OutOfTime
        outcome = self.host.call(case, self.scope, upcoming)
        ruling = self.judge(case, outcome)
        returned = not isinstance(outcome, Fault)
        faults: dict[FaultId, Fault] = {}
        excused_properties = set()
        for fault in ruling.faults:
            known_id = self._excuse(case, outcome if returned else None, fault)
            if known_id:
                excused_properties.add(fault.property)
                faults.setdefault(FaultId(known=known_id), fault)
            else:
                faults.setdefault(FaultId(fault.property, fault.kind), fault)
        tags = self.contract.tags(case, outcome) if returned else ()
        own_input = self.contract.cases.own_input
        evidence = own_input.evidence(case, outcome) if own_input and returned else ()
        excused = frozenset(excused_properties)
        return Verdict(faults, ruling.tested, tags, excused, ruling.powers, evidence)

    def judge(self, case: Any, outcome: Any) -> judging.Ruling:
        return judging.judge(self.contract, case, outcome, self.scope, self.conventions)

    def _excuse(self, case: Any, outcome: Any, fault: Fault) -> str | None:
        return next((k.id for k in self.known if k.excuses(case, outcome, fault)), None)

    def fit(self, case: Any) -> Any | None:
        """The case restated for this target. None if it is outside the target's domain."""
        return self.contract.domain.fit(case, self.scope)

    def within(self, domain: Mapping[str, str]) -> "Examiner":
        """The same loaded target, as if the user had declared these domain keys too."""
        options = self.options.but(domain={**self.options.target.domain, **domain})
        scope = dataclasses.replace(self.scope, domain={**self.scope.domain, **domain})
        if self.deadline < math.inf:
            scope = dataclasses.replace(scope, tuning_ends=self.deadline)
        # Probes that the target could not take before may now settle its conventions.
        conventions = judging.infer(self.contract, self.host, scope, self.pinned)
        return dataclasses.replace(self, options=options, scope=scope, conventions=conventions)

    def with_form_recognised(self) -> "Examiner":
        """A bundled target's adapter has put it in the usual form already."""
        if self.target.bundled:
            return self
        restarts = self.restarts

        def ask(case: Any, scope: Scope) -> Any:
            if self.restarts > restarts:  # Every further try might cost a crash, or a hang.
                return None
            try:
                outcome = self.host.call(case, without_strict(self.contract, scope))
            except OwnError:  # In a form that is not its own, its answer may be past reading.
                return None
            return None if isinstance(outcome, Fault) else outcome

        found = self.contract.domain.recognise(ask, self.scope)
        scope = dataclasses.replace(self.scope, domain={**self.scope.domain, **found.domain})
        return dataclasses.replace(self, scope=scope, recognised=found)

    @property
    def form_notes(self) -> tuple[str, ...]:
        """Each way in which the target is not called, or read, as the contract states."""
        own_names = self.host.loaded.match.renamed
        names = [f"{own} as {keyword}" for keyword, own in own_names.items()]
        renamed = [f"read its {', '.join(names)}"] if names else []
        bundled = self.target.bundled
        path = [f"it runs {bundled.adapter.path}"] if bundled and bundled.adapter.path else []
        return (*path, *self.host.loaded.lifting_notes, *renamed, *self.recognised.sentences)

    @property
    def nameable(self) -> tuple[str, ...]:
        """The parameters that `--keyword` and `--unrelated` may name."""
        return () if self.target.bundled else self.host.loaded.match.parameters

    @property
    def untested(self) -> tuple[str, ...]:
        """The keywords and the parameters about which no case will say anything."""
        not_taken = [k for k in self.contract.signature.keywords if k not in self.scope.keywords]
        groups = {"not taken": not_taken, "left at the default": self.host.loaded.match.at_default}
        listed = [f"{', '.join(names)} ({why})" for why, names in groups.items() if names]
        return (*listed, *self.host.loaded.untested)

    @property
    def restarts(self) -> float:
        return self.host.restarts

    @property
    def examples(self) -> int:
        """The number of cases to draw."""
        return self.options.search.count(self.contract, self._effort)

    @property
    def quick_examples(self) -> int:
        """That number, but no more than a quick check draws by default."""
        return min(self.examples, math.ceil(self.contract.cases.examples * self._effort))

    @property
    def _effort(self) -> float:
        adapter = self.target.adapter
        return adapter.effort if adapter and self.host.loaded.computes_on_cpu else 1

    @property
    def inferred(self) -> tuple[str, ...]:
        return tuple(key for key in self.conventions if key not in self.pinned)

    def blank_result(self) -> Result:
        """What is known before any case has run."""
        bundled, loaded = self.target.bundled, self.host.loaded
        on_cpu = loaded.computes_on_cpu
        return Result(
            contract=self.contract.name,
            target=self.target.name,
            version=bundled.version if bundled else "",
            where=loaded.where,
            world_size=self.host.world_size,
            environment=loaded.environment,
            substitutions=bundled.adapter.cpu_substitutions if bundled and on_cpu else (),
            profile=self.options.search.profile,
            conventions=self.conventions,
            inferred=self.inferred,
            domain=self.scope.domain,
            untested=self.untested,
            conclusion=loaded.lines,
        )

    def statuses(self, tally: Tally, findings: Iterable[Finding]) -> tuple[PropertyResult, ...]:
        """The status of each property. One that no case exercised has not passed."""
        failed = {finding.property for finding in findings}
        untested = {p.name: p.if_untested or NOT_EXERCISED for p in self.contract.properties}

        def status(name: str) -> PropertyResult:
            property_id = self.contract.property_id(name)
            if property_id in failed:
                return PropertyResult(property_id, "fail")
            if name in tally.excused_properties:
                return PropertyResult(property_id, "known")
            if name in tally.tested:
                return PropertyResult(property_id, "pass")
            return PropertyResult(property_id, "not-run", self.left_out.get(name, untested[name]))

        return tuple(status(claim.name) for claim in self.contract.properties)


@contextlib.contextmanager
def open_examiner(
    contract: AnyContract,
    target: ResolvedTarget,
    options: Options,
    known: Sequence[Known] = (),
    *,
    infer: bool = True,
) -> Iterator[Examiner]:
    """Loads the target. Of `known`, it keeps the findings that apply to this target."""
    # Options are checked before the seconds that a worker takes to start.
    domain = options.target.full_domain(contract, target.adapter)
    pinned = options.target.pinned(contract, target.adapter)
    named = options.search.named(contract)
    check_keywords(options.target.naming, contract.signature.keywords)
    with open_host(contract, target, options) as host:
        loaded = host.loaded
        keywords = frozenset(loaded.match.keywords)
        reasons = left_out(contract, named, keywords, strict=target.ours)
        properties = frozenset(p.name for p in contract.properties if p.name not in reasons)
        if target.adapter and loaded.computes_on_cpu:
            domain = {**domain, **target.adapter.cpu_domain, **options.target.domain}
        scope = Scope(domain, keywords, properties, options.search.profile, host.world_size)
        scope = replace(scope, named=frozenset(named))
        scope = replace(scope, call_seconds=options.target.call_limit(target.adapter))
        loaded_at = time.monotonic()
        scope = replace(scope, tuning_ends=loaded_at + _TUNING_SHARE * options.search.budget)
        examiner = Examiner(
            contract=contract,
            target=target,
            host=host,
            options=options,
            scope=scope,
            left_out=reasons,
            pinned=pinned,
            conventions=pinned,
            loaded_at=loaded_at,
            known=[one for one in known if one.applies(contract.name, target.name)],
        )
        yield examiner.with_form_recognised().within({}) if infer else examiner
