"""Simpler keep-mask cases, boldest first. The axes have steps of their own, which come before."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from maskcheck.batch.numbers import exact, rounded
from maskcheck.batch.shrink import fewer_columns, rounder_logits, without_runs
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase


def simpler(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    yield from map(case.with_rows, without_runs(case.rows))
    yield from simpler_with_the_same_rows(case)


def simpler_with_the_same_rows(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    if case.logits.cost == 1 and (case.scales != 1).any():
        with np.errstate(over="ignore"):
            scaled = rounded(case.logits.array / case.scales, case.logits.dtype)
        yield case.but(logits=case.logits.with_values(scaled), temperature=1.0)
    if case.top_k_dtype != "int64":
        yield case.but(top_k_dtype="int64")
    for logits in fewer_columns(case.logits):
        narrower = case.but(logits=logits)
        yield narrower
        if any(k > 1 for k in case.values("top_k")):
            yield _keeping_fewer(narrower, case.logits.width - logits.width)
    yield from _rounder_parameters(case)
    yield from (case.but(logits=logits) for logits in rounder_logits(case.logits))


def _changed(case: KeepMaskCase, name: str, change: Callable[[Any], Any]) -> KeepMaskCase:
    """The case with each value of a parameter changed, and passed in the same way."""
    values = tuple(map(change, case.values(name)))
    return case.but(**{name: values if isinstance(case.given(name), tuple) else values[0]})


def _keeping_fewer(case: KeepMaskCase, tokens: int) -> KeepMaskCase:
    # A top_k below 1 is a spelling of "off", and stays as it is.
    return _changed(case, "top_k", lambda k: k if k < 1 else max(1, k - tokens))


def _rounded_to(case: KeepMaskCase, name: str, digits: int) -> KeepMaskCase:
    return _changed(case, name, lambda value: exact(float(f"{value:.{digits}g}")))


def _rounder_parameters(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    for name in filter(case.values, ("temperature", "top_p", "min_p")):
        yield from (_rounded_to(case, name, digits) for digits in (1, 2, 3, 4))
    if case.values("top_k"):
        yield _changed(case, "top_k", lambda k: k // 2 if k > 1 else k)
        yield _keeping_fewer(case, 1)


def simpler_sharded(case: ShardedCase) -> Iterator[ShardedCase]:
    for rows in without_runs(case.whole.rows):
        active = case.active_rows and tuple(case.active_rows[row] for row in rows)
        fewer = case.but(whole=case.whole.with_rows(rows), active_rows=active)
        yield fewer
        if case.chunk_size > 1:  # A fault between chunks needs as many chunks as before.
            yield fewer.but(chunk_size=1)
    plain = ShardedCase(case.whole, chunk_size=1)
    for name in (
        *("group", "active_rows", "inactive_rows_hold", "spare_columns", "padding_holds"),
        *("params_on_host", "spoiled", "chunk_size"),
    ):
        yield case.but(**{name: getattr(plain, name)})
    yield case.but(spare_columns=case.spare_columns // 2)
    yield from (case.but(whole=whole) for whole in simpler_with_the_same_rows(case.whole))
