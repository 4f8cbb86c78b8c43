"""Joins the results of the tests that one `maskcheck.parametrize` made into one."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence

from maskcheck import contracts
from maskcheck.report.content import short
from maskcheck.runner.results import KnownResult, PropertyResult, Result


def combine(parts: Sequence[Result], why_missing: Callable[[str], str]) -> Result:
    """Each part holds one property. `why_missing` is asked about the ids that none holds."""
    contract = contracts.load(parts[0].contract)
    ids = [f"{contract.name}/{p.name}" for p in contract.properties]
    # A test that was run again counts once, by its last result.
    by_id = {part.properties[0].id: part for part in parts}
    parts = [by_id[id_] for id_ in ids if id_ in by_id]
    notes = [note for part in parts for note in part.notes]
    if len(parts) > 1:
        notes.append(f"the cases of {len(parts)} tests are added up, and may repeat")
    if len({part.seed for part in parts}) > 1:
        seeds = (f"{short(part.properties[0].id)} {part.seed}" for part in parts)
        notes.append(f"each test had its own seed: {', '.join(seeds)}")
    known: dict[str, KnownResult] = {}
    for one in (one for part in parts for one in part.known):
        known[one.id] = _joined(known[one.id], one) if one.id in known else one
    return dataclasses.replace(
        parts[0],
        cases=sum(part.cases for part in parts),
        stored_cases=sum(part.stored_cases for part in parts),
        seconds=sum(part.seconds for part in parts),
        properties=tuple(
            by_id[id_].properties[0]
            if id_ in by_id
            else PropertyResult(id_, "not-run", why_missing(id_))
            for id_ in ids
        ),
        findings=tuple(finding for part in parts for finding in part.findings),
        known=tuple(known.values()),
        reached=dict(sum((Counter(part.reached) for part in parts), Counter[str]())),
        notes=tuple(dict.fromkeys(notes)),
        problems=tuple(dict.fromkeys(problem for part in parts for problem in part.problems)),
        interrupted=any(part.interrupted for part in parts),
    )


def _joined(first: KnownResult, second: KnownResult) -> KnownResult:
    # Its stored case need not break every property that it is excused under.
    return dataclasses.replace(
        first,
        reproduces=first.reproduces or second.reproduces,
        excused=first.excused + second.excused,
        smallest=first.smallest or second.smallest,
    )
