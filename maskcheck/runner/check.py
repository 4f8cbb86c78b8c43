"""One contract on one target: stored cases, then the search, then the result."""

import dataclasses
import functools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from maskcheck import contracts
from maskcheck.contracts.base import Contract, Target
from maskcheck.corpus import files, known
from maskcheck.errors import CannotCheck
from maskcheck.runner import recorded, targets
from maskcheck.runner.options import Options
from maskcheck.runner.results import Finding, KnownResult, Result
from maskcheck.runner.search import Key, Search, Sighting
from maskcheck.runner.subject import Subject, open_subject

Progress = Callable[[int, int], None]
"""Told the cases run so far, and the cases planned."""


def run_check(
    contract: str | Contract[Any],
    target: str | Target,
    options: Options,
    progress: Progress = lambda done, planned: None,
) -> Result:
    contract = contracts.load(contract) if isinstance(contract, str) else contract
    name = targets.name_of(target)
    excuses = [k for k in known.read_all(options.known) if k.applies(contract.name, name)]
    stored, problems = _stored_cases(contract.name, options)
    rows = recorded.open_rows(contract, options)
    started, seed = time.monotonic(), options.pick_seed()

    with open_subject(contract, target, options) as subject:
        examples = subject.examples
        stored_cases = list(_adapted(subject, stored))
        probes = list(_adapted(subject, (("probe", probe) for probe in contract.probes)))
        planned = len(stored_cases) + len(probes) + examples
        search = Search(
            contract,
            subject.scope,
            options,
            examine=functools.partial(subject.examine, known=excuses),
            lost=lambda: subject.host.lost,
            progress=lambda done: progress(done, planned),
        )
        findings: dict[Key, Finding] = {}
        reproduced: dict[str, bool] = {}
        interrupted = False
        try:
            for excuse in excuses:
                if (case := contract.adapt(excuse.case.case, subject.scope)) is not None:
                    verdict = subject.examine(case, [excuse])
                    reproduced[excuse.id] = Key(known=excuse.id) in verdict.failures
            search.run_cases([*stored_cases, *probes])
            if rows is None:
                search.run_stages(contract.stages(subject.scope), examples, seed)
            else:
                search.run_cases(recorded.sample(rows, contract, subject.scope, options, examples))
            findings.update(_confirmed(subject, search, excuses))
        except KeyboardInterrupt:
            interrupted = True
        except CannotCheck as error:
            if all(key.known for key in search.sightings):
                raise
            problems.append(str(error))
        for key, seen in search.sightings.items():
            if not key.known and key not in findings:
                findings[key] = to_finding(subject, seen)
        if not search.cases and not interrupted:
            raise CannotCheck("no case ran: the domain leaves none")

        failed = {key.property for key in findings}
        for untested in sorted(options.named(contract) - search.judged - failed):
            if not interrupted:
                problems.append(f"{untested} was asked for, but no answer put it to the test")
        order = [p.name for p in contract.properties]
        return dataclasses.replace(
            subject.blank_result(),
            seed=seed,
            cases=search.cases,
            stored_cases=min(len(stored_cases), search.cases),
            seconds=time.monotonic() - started,
            properties=subject.verdicts(search.judged, failed, search.excused_under),
            findings=tuple(findings[k] for k in sorted(findings, key=lambda k: order.index(k[0]))),
            known=tuple(_known_results(subject, search, excuses, reproduced)),
            reached=dict(sorted(search.reached.items())),
            notes=(search.stopped,) if search.stopped else (),
            problems=tuple(problems),
            interrupted=interrupted,
        )


def _stored_cases(contract: str, options: Options) -> tuple[list[tuple[str, Any]], list[str]]:
    for path in options.corpus:
        if not path.exists():
            raise CannotCheck(f"there is no corpus at {path}")
    cases, problems = files.read_all([*options.corpus, *([files.SHIPPED] * options.shipped)])
    ours = [stored for stored in cases.values() if stored.contract == contract]
    return [(stored.id, case) for stored in ours for case in (*stored.after, stored.case)], problems


def _adapted(subject: Subject, cases: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for origin, case in cases:
        if (adapted := subject.contract.adapt(case, subject.scope)) is not None:
            yield origin, adapted


def to_finding(
    subject: Subject, seen: Sighting, after: tuple[Any, ...] = (), notes: tuple[str, ...] = ()
) -> Finding:
    finding = subject.finding(subject.store(seen.case, seen.failure, after), seen.failure)
    return dataclasses.replace(
        finding,
        notes=(*notes, *(() if seen.fully_shrunk else ("Not fully shrunk.",)), *finding.notes),
        origin=seen.origin,
        after_cases=seen.after_cases,
        after_seconds=seen.after_seconds,
    )


def _confirmed(
    subject: Subject, search: Search, excuses: Sequence[known.Known]
) -> Iterator[tuple[Key, Finding]]:
    """Try each fault as a replay would, so that the printed command can be trusted."""
    afresh = not subject.options.stop_at_first

    def shows(key: Key, *cases: Any) -> bool:
        if afresh:
            subject.host.forget()
        return key in [subject.examine(case, excuses) for case in cases][-1].failures

    for key, seen in list(search.sightings.items()):
        if key.known or key.kind == "hung":
            continue
        if shows(key, seen.case):
            afresh = False  # One fault that needs no history is enough to stop paying for restarts.
            yield key, to_finding(subject, seen)
        elif shows(key, *seen.earlier, seen.case):
            note = "It fails only after earlier calls. The case file has them."
            yield key, to_finding(subject, seen, seen.earlier, (note,))
        else:
            note = "The target answered differently on a second try, so a replay may pass."
            yield key, to_finding(subject, seen, notes=(note,))


def _known_results(
    subject: Subject, search: Search, excuses: Sequence[known.Known], reproduced: dict[str, bool]
) -> Iterator[KnownResult]:
    for excuse in excuses:
        checked = any(p.partition("/")[2] in subject.scope.properties for p in excuse.properties)
        if search.excused[excuse.id] or (checked and excuse.id in reproduced):
            seen = search.sightings.get(Key(known=excuse.id))
            yield KnownResult(
                id=excuse.id,
                reason=excuse.reason,
                reproduces=reproduced.get(excuse.id, True),
                excused=search.excused[excuse.id],
                smallest=to_finding(subject, seen) if seen else None,
            )
