"""Simpler sample cases, boldest first. The axes have steps of their own, which come before."""

from collections.abc import Iterator

from maskcheck.batch.shrink import without_runs
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.masks.shrink import simpler_with_the_same_rows


def simpler(case: SampleCase) -> Iterator[SampleCase]:
    if case.draws > case.rows:
        yield case.but(repeats=1, calls=1)
    for rows in without_runs(case.rows):
        yield case.but(filters=case.filters.with_rows(rows))
    # Draws go in big steps, so that a statistical finding seldom ends at the edge of its test.
    if case.calls > 1:
        yield case.but(calls=1)
    if case.calls > 4:
        yield case.but(calls=4)
    for repeats in (2, 4, case.repeats // 16):
        if 1 < repeats < case.repeats:
            yield case.but(repeats=repeats)
    for name, plain in (("seed", 0), ("position", 0), ("run", 1)):
        if getattr(case, name) != plain:
            yield case.but(**{name: plain})
    for filters in simpler_with_the_same_rows(case.filters):
        yield case.but(filters=filters)
