"""One contract on one target: stored cases, then the search, then the result."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from maskcheck import registry
from maskcheck.corpus import files, known
from maskcheck.errors import CannotCheck
from maskcheck.kit import Conclusion, Ending, Target
from maskcheck.model.contract import AnyContract
from maskcheck.runner import recorded, targets
from maskcheck.runner.causes import causes_first, excusing_conventions
from maskcheck.runner.commands import check_command
from maskcheck.runner.examiner import Examiner, open_examiner
from maskcheck.runner.findings import Drafts, from_counterexample
from maskcheck.runner.hints import Hints, Watched, find_hints
from maskcheck.runner.inputs import with_inputs
from maskcheck.runner.options import Options
from maskcheck.runner.own_input import EnginesOwn, conclusion_of, with_the_engines_own
from maskcheck.runner.results import NOT_EXERCISED, PROBE, Finding, KnownResult, Result
from maskcheck.runner.search import Search
from maskcheck.runner.verdicts import FaultId, Tally
from maskcheck.runner.workers.hosts import start_early
from maskcheck.targets.naming import check_all_used

Progress = Callable[[int, int], None]
"""Told the cases run so far, and the cases planned."""


def run_check(
    contract: str | AnyContract,
    target: str | Target,
    options: Options,
    progress: Progress = lambda done, planned: None,
) -> Result:
    if isinstance(contract, str):
        contract = registry.contract(contract)
    resolved = targets.resolve(contract.name, target, options.target.lift)
    start_early(contract, resolved)
    # Files are read first, since a worker takes seconds to start.
    contract = with_inputs(contract, resolved.name, options)
    excuses = with_the_engines_own(known.read_all(options.search.known), contract, resolved)
    own_cases, problems = read_corpus(options)
    shipped, unreadable = files.read_all(
        files.shipped([contract]) if options.search.shipped else []
    )
    problems += unreadable
    rows = recorded.open_rows(contract, options)
    started, seed = time.monotonic(), options.search.pick_seed()

    with open_examiner(contract, resolved, options, excuses) as examiner:
        check_all_used(options.target.naming, examiner.nameable)
        stored = _within_domain(examiner, [*own_cases, *shipped.values()])
        corpus_note = _unused_corpus(examiner, own_cases)
        probes = [(PROBE, probe) for probe in contract.conventions.probes]
        planned = len(stored) + len(probes) + examiner.examples

        def run_every_case(search: Search) -> None:
            search.run_cases([*stored, *probes], share_of_budget=0.5)
            if rows is None:
                search.run_generated(examiner.examples, seed)
            else:
                search.run_cases(recorded.sample(rows, examiner))

        drafts = Drafts()
        keep = functools.partial(drafts.keep, examiner)
        watched = Watched(examiner)
        search = Search(
            watched,
            options,
            lambda done: progress(done, max(done, planned)),
            keep,
            examiner.loaded_at,
            # Cases that fail for their form say little, and finding the hint for it takes time.
            leaves_time=lambda: bool(watched.suspects),
        )
        confirmed: dict[FaultId, Finding] = {}
        excusing: dict[FaultId, str] = {}
        reproduced: dict[str, bool] = {}
        interrupted = False
        try:
            reproduced = _try_known_cases(examiner)
            if doubt := examiner.recognised.doubt:
                search.try_case(doubt.case, PROBE)  # Shrinking might lead to another cause.
            if not search.counterexamples:
                run_every_case(search)
            confirmed.update(_confirm(examiner, search))
            excusing = excusing_conventions(examiner, search.counterexamples)
        except KeyboardInterrupt:
            interrupted = True
        except CannotCheck as error:
            if all(fault_id.known for fault_id in search.counterexamples):
                raise
            problems.append(str(error))  # The findings so far still stand.

        findings = _in_order(examiner, search, confirmed, excusing)
        if examiner.recognised.doubt:
            findings = findings[:1]  # They all have one cause.
            search.tally.tested -= {fault_id.property for fault_id in search.counterexamples}
        drafts.discard()
        hints = Hints({}, ())
        if findings and not (interrupted or options.search.stop_at_first):
            # The findings stand without hints, so an impatient Ctrl-C loses nothing.
            with contextlib.suppress(KeyboardInterrupt, CannotCheck):
                hints = find_hints(watched, run_every_case)
        conclusion = Conclusion() if interrupted else conclusion_of(examiner, search.tally)
        if not (interrupted or findings):
            search.raise_if_cut_short(examiner.quick_examples)
        if not interrupted:
            problems += conclusion.problems or what_was_not_judged(examiner, search.tally, findings)
        notes = (
            *examiner.form_notes,
            search.stopped,
            corpus_note,
            _swallowed_keywords(examiner, findings),
            rows.note if rows else "",
            *_powers(examiner, search.tally, findings),
        )
        return dataclasses.replace(
            examiner.blank_result(),
            seed=seed,
            cases=search.tally.cases,
            stored_cases=min(len(stored), search.tally.cases),
            seconds=time.monotonic() - started,
            properties=examiner.statuses(search.tally, findings),
            findings=findings,
            known=tuple(_known_results(examiner, search, reproduced)),
            reached=dict(sorted(search.tally.tags.items())),
            conclusion=(*examiner.host.loaded.lines, *conclusion.lines),
            notes=tuple(filter(None, notes)),
            hints=hints.sentences,
            next_command=_with_hints(examiner, hints, seed),
            problems=tuple(problems),
            interrupted=interrupted,
        )


def read_corpus(options: Options) -> tuple[list[files.Stored], list[str]]:
    """The cases under `--corpus`, and a message for each file that cannot be read."""
    cases: list[files.Stored] = []
    problems: list[str] = []
    for path in options.search.corpus:
        if not path.exists():
            raise CannotCheck(f"there is no corpus at {path}")
        found, unreadable = files.read_all([path])
        if not found and not unreadable:
            raise CannotCheck(f"the corpus {path} holds no case file")
        cases += found.values()
        problems += unreadable
    return cases, problems


def what_was_not_judged(
    examiner: Examiner, tally: Tally, findings: tuple[Finding, ...]
) -> list[str]:
    """A problem for each named property that no case exercised. Raises if nothing was judged."""
    if not tally.cases:
        raise CannotCheck(f"no case ran: each is outside the domain of {examiner.target.name}")
    named = examiner.options.search.named(examiner.contract)
    if not named and not findings and tally.judged_nothing:
        raise CannotCheck(
            f"nothing was judged: {examiner.target.name} gave no answer that exercised a property"
        )
    failed = {finding.property for finding in findings}
    return [
        f"{name} was asked for, but {examiner.left_out.get(name, NOT_EXERCISED)}"
        for name in sorted(named - tally.tested)
        if examiner.contract.property_id(name) not in failed
    ]


def _within_domain(examiner: Examiner, corpus: list[files.Stored]) -> list[tuple[str, Any]]:
    """The cases that this target can be given, each with the id of its file."""
    return [
        (stored.id, case)
        for stored in corpus
        if stored.contract == examiner.contract.name
        for case in (*stored.after, stored.case)
        if examiner.fit(case) is not None
    ]


def _unused_corpus(examiner: Examiner, corpus: list[files.Stored]) -> str:
    """A pass must not seem to cover stored cases that never ran. Raises if none of them can."""
    name = examiner.contract.name
    relevant = [stored for stored in corpus if stored.contract == name]
    if corpus and not relevant:
        return f"the corpus holds no {name} case"
    outside = sum(examiner.fit(stored.case) is None for stored in relevant)
    if relevant and outside == len(relevant):
        raise CannotCheck(
            f"no {name} case of the corpus can run: each is outside the domain of "
            f"{examiner.target.name}, or needs a keyword that it lacks"
        )
    if outside:
        return f"{outside} of the corpus's {len(relevant)} cases are outside the target's domain"
    return ""


def _swallowed_keywords(examiner: Examiner, findings: tuple[Finding, ...]) -> str:
    unnamed = examiner.host.loaded.match.unnamed
    if not findings or not unnamed:
        return ""
    return (
        f"{', '.join(unnamed)} went to its **kwargs; if it ignores them, "
        "check a wrapper that names only the keywords that it supports"
    )


def _with_hints(examiner: Examiner, hints: Hints, seed: int) -> str:
    if not hints.domain:
        return ""
    options = examiner.options
    domain = {**options.target.domain, **hints.domain}
    hinted = options.but(domain=domain, seed=seed or options.search.seed)
    return check_command(examiner.contract.name, examiner.target, hinted)


def _powers(examiner: Examiner, tally: Tally, findings: tuple[Finding, ...]) -> Iterator[str]:
    """A statistical property's pass says how small a fault it would have caught."""
    failed = {finding.property for finding in findings}
    for name, note in tally.power_notes():
        if name in tally.tested and examiner.contract.property_id(name) not in failed:
            yield note


def _try_known_cases(examiner: Examiner) -> dict[str, bool]:
    """Whether each known finding's own case still fails in the known way."""
    reproduced = {}
    for excuse in examiner.known:
        case = examiner.fit(excuse.case.case)
        if case is not None and not isinstance(excuse, EnginesOwn):
            verdict = dataclasses.replace(examiner, known=[excuse]).examine(case)
            reproduced[excuse.id] = FaultId(known=excuse.id) in verdict.faults
    return reproduced


def _confirm(examiner: Examiner, search: Search) -> Iterator[tuple[FaultId, Finding]]:
    """Try each fault as a replay would, so that the printed command can be trusted."""
    # A bundled engine builds a new matcher for each case of the user's own input. Importing it
    # again would take a quarter of the whole check.
    starts_afresh = examiner.target.bundled and examiner.contract.cases.own_input
    restart_first = not (examiner.options.search.stop_at_first or starts_afresh)

    def last_case_shows(fault_id: FaultId, *cases: Any) -> bool:
        if restart_first:
            examiner.host.restart()
        verdicts = [examiner.examine(case) for case in cases]
        return fault_id in verdicts[-1].faults

    for fault_id, found in list(search.counterexamples.items()):
        if fault_id.known or fault_id.kind == Ending.HUNG:
            continue
        earlier = found.first_seen.earlier
        if last_case_shows(fault_id, found.case):
            restart_first = False  # One fault that needs no history is enough to stop paying.
            yield fault_id, from_counterexample(examiner, found)
        elif last_case_shows(fault_id, *earlier, found.case):
            note = "It fails only after earlier calls. The case file has them."
            yield fault_id, from_counterexample(examiner, found, earlier, note)
        else:
            note = "The target answered differently on a second try, so a replay may pass."
            yield fault_id, from_counterexample(examiner, found, note=note)


def _in_order(
    examiner: Examiner,
    search: Search,
    confirmed: Mapping[FaultId, Finding],
    excusing: Mapping[FaultId, str],
) -> tuple[Finding, ...]:
    """Every new finding, confirmed or not, with equals in the contract's order."""
    names = [claim.name for claim in examiner.contract.properties]
    new = [fault_id for fault_id in search.counterexamples if not fault_id.known]
    found = search.counterexamples
    findings = {
        fault_id: confirmed.get(fault_id) or from_counterexample(examiner, found[fault_id])
        for fault_id in sorted(new, key=lambda fault_id: names.index(fault_id.property))
    }
    return causes_first(examiner, findings, found, excusing)


def _known_results(
    examiner: Examiner, search: Search, reproduced: Mapping[str, bool]
) -> Iterator[KnownResult]:
    in_scope = set(map(examiner.contract.property_id, examiner.scope.properties))
    for excuse in examiner.known:
        was_tried = excuse.id in reproduced and not in_scope.isdisjoint(excuse.properties)
        excused = search.tally.excused[excuse.id]
        if excused or was_tried:
            found = search.counterexamples.get(FaultId(known=excuse.id))
            yield KnownResult(
                id=excuse.id,
                reason=excuse.reason,
                reproduces=reproduced.get(excuse.id, True),
                excused=excused,
                smallest=from_counterexample(examiner, found) if found else None,
                way_round=excuse.way_round if isinstance(excuse, EnginesOwn) else "",
            )
