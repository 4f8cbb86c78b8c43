"""Stored cases on one target, with no search."""

import dataclasses
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from maskcheck import contracts, engines
from maskcheck.contracts.base import Scope, Target
from maskcheck.corpus import files, known
from maskcheck.errors import CannotCheck
from maskcheck.runner import judging, targets
from maskcheck.runner.hosts import identify
from maskcheck.runner.options import Options
from maskcheck.runner.results import Finding, KnownResult, Result, not_run
from maskcheck.runner.subject import Subject, open_subject

_MOST_RANKS_UNASKED = 8
"""A file should not be able to start processes without bound."""


def run_replay(
    cases: Mapping[Path, files.Stored], target: str | Target | None, options: Options
) -> Iterator[Result]:
    """One result for each contract and world size.

    With no target, ours is run; where we have none, xgrammar is, with its known findings excused.
    A user's target serves one contract, so it gets only that contract's cases.
    """
    excuses = known.read_all([*options.known, *(() if target else known.BUNDLED)])
    names = {stored.contract for stored in cases.values()}
    if len(names) > 1 and isinstance(target, str) and ":" in target:
        own_contract = identify(target, sorted(names))
        cases = {path: one for path, one in cases.items() if one.contract == own_contract}
    groups: dict[tuple[str, int], dict[Path, files.Stored]] = {}
    for path, stored in cases.items():
        groups.setdefault((stored.contract, stored.world_size), {})[path] = stored
    for (name, size), group in sorted(groups.items()):
        chosen = target or ("fast" if "fast" in engines.targets(name) else "xgrammar")
        own = dataclasses.replace(options, world_size=options.world_size or size)
        try:
            if size > _MOST_RANKS_UNASKED and not options.world_size:
                raise CannotCheck(f"the case was stored at {size} ranks; give a --world-size")
            with open_subject(contracts.load(name), chosen, own, infer=False) as subject:
                yield _replay(subject, group, [k for k in excuses if k.applies(name, subject.name)])
        except CannotCheck as error:
            if len(groups) == 1:
                raise
            yield not_run(name, targets.name_of(chosen), str(error), ours=target is None)


def _replay(
    subject: Subject, cases: Mapping[Path, files.Stored], excuses: Sequence[known.Known]
) -> Result:
    started = time.monotonic()
    findings: list[Finding] = []
    excused = dict.fromkeys((k.id for k in excuses), 0)
    notes, checked, failed, ran = [], set[str](), set[str](), 0
    excused_under = set[str]()
    interrupted, subject_here = False, subject
    try:
        for path, stored in cases.items():
            subject_here = _as_stored(subject, stored)
            steps = [
                subject.contract.adapt(c, subject_here.scope) for c in (*stored.after, stored.case)
            ]
            if steps[-1] is None:
                notes.append(f"{stored.id} did not run: it is outside the target's domain")
                continue
            verdict = [subject_here.examine(c, excuses) for c in steps if c is not None][-1]
            if verdict.failures and (now := _inferred_again(subject_here, stored)) is not None:
                again = now.examine(steps[-1], excuses)
                if not again.failures:
                    verdict = again
                    notes.append(_moved_on(stored, now))
            ran += 1
            checked |= verdict.judged
            excused_under |= verdict.excused_under
            for key, failure in verdict.failures.items():
                if key.known:
                    excused[key.known] += 1
                    continue
                failed.add(failure.property)
                as_run = dataclasses.replace(stored, case=steps[-1])
                finding = subject_here.finding(as_run, failure, path)
                findings.append(dataclasses.replace(finding, origin=stored.id, after_cases=ran))
    except KeyboardInterrupt:
        interrupted = True
    if not ran and not interrupted:
        raise CannotCheck(f"no case ran: each is outside the domain of {subject.name}")
    return dataclasses.replace(
        (subject_here if len(cases) == 1 else subject).blank_result(),
        cases=ran,
        stored_cases=ran,
        seconds=time.monotonic() - started,
        properties=subject.verdicts(checked, failed, excused_under),
        findings=tuple(findings),
        known=tuple(
            KnownResult(id=k.id, reason=k.reason, reproduces=True, excused=excused[k.id])
            for k in excuses
            if excused[k.id]
        ),
        notes=tuple(notes),
        interrupted=interrupted,
    )


def _inferred_again(subject: Subject, stored: files.Stored) -> Subject | None:
    """The subject with the file's inferred conventions inferred anew, if they come out otherwise.

    A fault can mislead the probes. Once it is fixed, what it seemed to follow must not bind it.
    """
    stale = [key for key in stored.inferred if key not in subject.pinned]
    held = {key: values for key, values in subject.conventions.items() if key not in stale}
    now = judging.infer(subject.contract, subject.host, subject.scope, held)
    return None if now == subject.conventions else dataclasses.replace(subject, conventions=now)


def _moved_on(stored: files.Stored, now: Subject) -> str:
    changes = ", ".join(
        f"{key} was {' or '.join(values)} and is now {' or '.join(now.conventions[key])}"
        for key, values in stored.conventions.items()
        if values != now.conventions[key]
    )
    return f"{stored.id} passes only because an inferred convention changed: {changes}"


def _as_stored(subject: Subject, stored: files.Stored) -> Subject:
    """The subject under the file's domain and conventions, where it has none of its own."""
    contract, scope = subject.contract, subject.scope
    domain = scope.domain if subject.bundled else {**scope.domain, **stored.domain}
    properties = scope.properties
    # A case that broke a strict property asks for that property.
    if not subject.options.properties:
        own = (p for p in contract.properties if stored.property == f"{contract.name}/{p.name}")
        properties |= {p.name for p in own if not p.needs or scope.keywords & set(p.needs)}
    scope = Scope(
        {**domain, **subject.options.domain}, scope.keywords, properties, "quick", scope.world_size
    )
    # What the file leaves open was open for its own target. Only what it omits is inferred.
    held = {**stored.conventions, **subject.pinned}
    if held.keys() != contract.conventions.keys():
        held = dict(judging.infer(contract, subject.host, scope, held))
    return dataclasses.replace(subject, scope=scope, conventions=held)
