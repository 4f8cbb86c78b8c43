"""Stored cases on one target, with no search."""

import dataclasses
import time
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from maskcheck import registry
from maskcheck.corpus import files, known
from maskcheck.errors import CannotCheck
from maskcheck.kit import Target
from maskcheck.runner import judging, targets
from maskcheck.runner.check import what_was_not_judged
from maskcheck.runner.examiner import Examiner, open_examiner
from maskcheck.runner.findings import from_stored, worst_first
from maskcheck.runner.options import Options
from maskcheck.runner.results import Finding, KnownResult, Result, not_run
from maskcheck.runner.verdicts import Tally, Verdict
from maskcheck.runner.workers.hosts import identify
from maskcheck.targets.naming import check_all_used

Corpus = Mapping[Path, files.Stored]

_MOST_RANKS_UNASKED = 8
"""A file should not be able to start processes without bound."""


def run_replay(
    cases: Corpus, target: str | Target | None, options: Options, named: Container[Path] = ()
) -> Iterator[Result]:
    """One result for each contract and world size.

    With no target, each contract's default one is run, with the bundled known findings excused.
    A user's target serves one contract, so it gets only that contract's cases.
    A folder may hold cases for several targets, but a file that the user `named` must run.
    """
    excuses = known.read_all([*options.search.known, *(() if target else registry.known_files())])
    names = sorted({stored.contract for stored in cases.values()})
    if len(names) > 1 and isinstance(target, str) and targets.is_import_path(target):
        own_contract = identify(target, names, options)
        cases = {path: one for path, one in cases.items() if one.contract == own_contract}
    groups: dict[tuple[str, int], dict[Path, files.Stored]] = {}
    for path, stored in cases.items():
        groups.setdefault((stored.contract, stored.world_size), {})[path] = stored

    for (name, size), group in sorted(groups.items()):
        label = target if isinstance(target, str) else ""
        try:
            resolved = targets.resolve(name, target or _default_target(name), options.target.lift)
            label = resolved.name
            sized = at_world_size(options, size)
            contract = registry.contract(name)
            with open_examiner(contract, resolved, sized, excuses, infer=False) as examiner:
                check_all_used(options.target.naming, examiner.nameable)
                result = _replay(examiner, group, named)
        except CannotCheck as error:
            if len(groups) == 1:
                raise
            # A bundled name need not serve every contract of the corpus.
            is_bundled_name = isinstance(target, str) and not targets.is_import_path(target)
            result = not_run(name, label, error, must_run=not is_bundled_name)
        yield result
        if result.interrupted:
            return


def at_world_size(options: Options, stored_size: int) -> Options:
    if stored_size > _MOST_RANKS_UNASKED and not options.target.world_size:
        raise CannotCheck(f"the case was stored at {stored_size} ranks; give a --world-size")
    return options.but(world_size=options.target.world_size or stored_size)


def _default_target(contract: str) -> str:
    """maskcheck.fast's, or else the adapter that asks to be the default."""
    for name, bundled in registry.bundled(contract).items():
        if bundled.ours or bundled.adapter.default:
            return name
    raise CannotCheck(f"{contract} has no default target; name one with --target")


def _replay(base: Examiner, cases: Corpus, named: Container[Path]) -> Result:
    started, tally = time.monotonic(), Tally()
    findings: list[Finding] = []
    notes: list[str] = []
    problems: list[str] = []
    examiner, interrupted = base, False
    try:
        for path, stored in cases.items():
            examiner = as_stored(base, stored)
            case = examiner.fit(stored.case)
            if case is None:
                skipped = f"{stored.id} did not run: it is outside the target's domain"
                (problems if path in named else notes).append(skipped)
                continue
            verdict = examine_stored(examiner, stored, case, notes)
            tally.add(verdict)
            as_run = dataclasses.replace(stored, case=case)
            for fault_id, fault in verdict.faults.items():
                if not fault_id.known:
                    finding = from_stored(examiner, as_run, fault, path)
                    findings.append(
                        dataclasses.replace(finding, origin=stored.id, after_cases=tally.cases)
                    )
    except KeyboardInterrupt:
        interrupted = True
    if not interrupted:
        problems += what_was_not_judged(base, tally, tuple(findings))
    return dataclasses.replace(
        # Several files have no one set of conventions to show.
        (examiner if len(cases) == 1 else base).blank_result(),
        cases=tally.cases,
        stored_cases=tally.cases,
        seconds=time.monotonic() - started,
        properties=base.statuses(tally, findings),
        findings=worst_first(findings),
        known=tuple(
            KnownResult(id=k.id, reason=k.reason, reproduces=True, excused=tally.excused[k.id])
            for k in base.known
            if tally.excused[k.id]
        ),
        notes=(*examiner.form_notes, *notes),
        problems=tuple(problems),
        interrupted=interrupted,
    )


def examine_stored(
    examiner: Examiner, stored: files.Stored, case: Any, notes: list[str]
) -> Verdict:
    for earlier in map(examiner.fit, stored.after):
        if earlier is not None:
            examiner.examine(earlier)
    verdict = examiner.examine(case)
    if not verdict.faults:
        return verdict
    # A fault can mislead the probes. Once it is fixed, what it seemed to follow must not bind it.
    now = _inferred_again(examiner, stored)
    if now.conventions == examiner.conventions:
        return verdict
    second_verdict = now.examine(case)
    if second_verdict.faults:
        return verdict
    changes = ", ".join(
        f"{key} was {' or '.join(values)} and is now {' or '.join(now.conventions[key])}"
        for key, values in stored.conventions.items()
        if values != now.conventions[key]
    )
    notes.append(f"{stored.id} passes only because an inferred convention changed: {changes}")
    return second_verdict


def _inferred_again(examiner: Examiner, stored: files.Stored) -> Examiner:
    stale = [key for key in stored.inferred if key not in examiner.pinned]
    held = {key: values for key, values in examiner.conventions.items() if key not in stale}
    conventions = judging.infer(examiner.contract, examiner.host, examiner.scope, held)
    return dataclasses.replace(examiner, conventions=conventions)


def as_stored(examiner: Examiner, stored: files.Stored) -> Examiner:
    """The examiner under the file's domain and conventions, where it has none of its own."""
    contract, scope, options = examiner.contract, examiner.scope, examiner.options
    stored_domain = {} if examiner.target.bundled else stored.domain
    properties = set(scope.properties)
    # A case that broke a strict property asks for that property.
    for claim in contract.properties:
        if (
            claim.can_run(scope.keywords)
            and not options.search.properties
            and stored.property == contract.property_id(claim.name)
        ):
            properties.add(claim.name)
    scope = dataclasses.replace(
        scope,
        domain={**scope.domain, **stored_domain, **options.target.domain},
        properties=frozenset(properties),
    )
    examiner = dataclasses.replace(examiner, scope=scope).with_form_recognised()
    # What the file leaves open was open for its own target. Only what it omits is inferred.
    held = {**stored.conventions, **examiner.pinned}
    if held.keys() != contract.conventions.options.keys():
        held = dict(judging.infer(contract, examiner.host, examiner.scope, held))
    return dataclasses.replace(examiner, conventions=held)
