"""Simpler cases of log-probs and entropy, boldest first. The axes' own steps come before."""

from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.logits import Recipe
from maskcheck.batch.numbers import exact
from maskcheck.batch.shrink import MOST_LISTED, rounder_logits, without_runs
from maskcheck.contracts.log_probs.case import Keep, SoftmaxCase
from maskcheck.ranks.shards import plainer_shardings


def simpler(case: SoftmaxCase) -> Iterator[SoftmaxCase]:
    for steps in (_fewer_rows, _plainer_forms, _fewer_columns, _rounder_numbers):
        yield from (smaller for smaller in steps(case) if smaller != case)


def _fewer_rows(case: SoftmaxCase) -> Iterator[SoftmaxCase]:
    if case.repeated_to is not None:
        yield case.but(repeated_to=None, sequences=min(case.sequences, 1))
    if case.distinct > 1:
        yield from (case.with_rows([row]) for row in range(case.distinct))
        yield from map(case.with_rows, without_runs(case.distinct))
    if case.sequences > 1:
        yield case.but(sequences=1)
    # Halves, then ever smaller steps, end on the first size that crosses a chunk's edge.
    sequences = max(case.sequences, 1)
    positions = case.rows // sequences
    step = positions // 2
    while step and case.repeated_to is not None:
        if (positions - step) * sequences >= case.distinct:
            yield case.but(repeated_to=(positions - step) * sequences)
        step //= 2


def _plainer_forms(case: SoftmaxCase) -> Iterator[SoftmaxCase]:
    yield case.but(sequences=0, sliced=False)
    yield case.but(sliced=False)
    yield case.but(summed=False)
    yield case.but(keep=None)
    if case.sharding is not None:
        yield from (case.but(sharding=one) for one in plainer_shardings(case.sharding))


def _with_columns(case: SoftmaxCase, columns: Sequence[int]) -> SoftmaxCase:
    """Only these columns, which ascend. A token whose column is gone moves to the next one."""
    tokens = case.tokens and tuple(
        token
        if token == IGNORED_LABEL
        else min(int(np.searchsorted(columns, token)), len(columns) - 1)
        for token in case.tokens
    )
    keep = case.keep and tuple(
        Keep(dropped=tuple(np.flatnonzero(~row).tolist())) for row in case.mask[:, columns]
    )
    logits = case.logits.with_values(case.logits.array[:, columns])
    return case.but(logits=logits, tokens=tokens, keep=keep)


def _fewer_columns(case: SoftmaxCase) -> Iterator[SoftmaxCase]:
    width, array = case.logits.width, case.logits.array
    has_recipes = any(isinstance(row, Recipe) for row in case.logits.rows)

    # The highest logits hold the mass. The tokens asked for, and one that is masked, stay too.
    best = np.argsort(-np.where(case.live, array, -np.inf).max(axis=0), kind="stable").tolist()
    needed = {token for token in case.tokens or () if token != IGNORED_LABEL}
    masked = np.flatnonzero(~case.live.all(axis=0))[:1].tolist()
    for count in (1, 2, 4, 16) if has_recipes else (1, 2, 4, 16, width // 16, width // 2):
        columns = sorted({*best[:count], *needed, *masked})
        if count and len(columns) < width:
            yield _with_columns(case, columns)

    if has_recipes:
        for narrower in (2, 4, 16, *(width - (width >> shift) for shift in range(1, 19))):
            if narrower < width:
                tokens = case.tokens and tuple(min(token, narrower - 1) for token in case.tokens)
                yield case.but(logits=case.logits.narrowed(narrower), tokens=tokens)
    if not has_recipes or array.size <= MOST_LISTED:
        yield from (_with_columns(case, columns) for columns in without_runs(width))


def _rounder_numbers(case: SoftmaxCase) -> Iterator[SoftmaxCase]:
    for digits in (1, 2):
        rounder = tuple(exact(float(f"{value:.{digits}g}")) for value in case.temperatures)
        yield case.but(temperature=rounder if isinstance(case.temperature, tuple) else rounder[0])
    # A case that still needs half precision needs its large logits to show how much that costs.
    if case.logits.array.size > 64 or case.logits.dtype != "float32":
        return
    listed = _with_columns(case, range(case.logits.width))
    yield from (listed.but(logits=logits) for logits in rounder_logits(case.logits))
