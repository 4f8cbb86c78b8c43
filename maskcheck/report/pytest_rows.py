"""Joins the results of the tests that one `maskcheck.parametrize` made into one row."""

import dataclasses
from collections.abc import Callable, Sequence

from maskcheck import registry
from maskcheck.report.content import short
from maskcheck.runner.results import PropertyResult, Result


def combine(parts: Sequence[Result], why_missing: Callable[[str], str]) -> Result:
    """Each part holds one property. `why_missing` is asked about the ids that none holds.

    The parts come from one search, or from the same search in each xdist worker, so their counts
    are not added up.
    """
    contract = registry.contract(parts[0].contract)
    ids = [contract.property_id(claim.name) for claim in contract.properties]
    # A test that was run again counts once, by its last result.
    by_id = {part.properties[0].id: part for part in parts}
    parts = [by_id[id_] for id_ in ids if id_ in by_id]
    notes = [note for part in parts for note in part.notes]
    if len({part.seed for part in parts}) > 1:
        seeds = (f"{short(part.properties[0].id)} {part.seed}" for part in parts)
        notes.append(f"the tests had different seeds: {', '.join(seeds)}")
    return dataclasses.replace(
        parts[0],
        properties=tuple(
            by_id[id_].properties[0]
            if id_ in by_id
            else PropertyResult(id_, "not-run", why_missing(id_))
            for id_ in ids
        ),
        findings=tuple(finding for part in parts for finding in part.findings),
        notes=tuple(dict.fromkeys(notes)),
        problems=tuple(dict.fromkeys(problem for part in parts for problem in part.problems)),
        interrupted=any(part.interrupted for part in parts),
    )
