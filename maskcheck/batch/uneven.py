"""Batches whose rows differ in every argument, so that another row's, or another call's, shows."""

from collections.abc import Iterator

import numpy as np

from maskcheck.batch.axes import DTYPE, SHAPE
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.model.scope import Scope

DISTINCT_ROWS = 7
"""A batch repeats these in turn. No chunk of the sizes below has a multiple of 7 rows, so none
looks like the first."""
_NARROW = 12
_WIDE = 32_760
"""A chunk of 2**n logits holds 2**(n - 15) such rows, or one more if it is rounded up. Up to eight
ranks can share them evenly."""


def small_batches(scope: Scope) -> Iterator[tuple[Logits, int]]:
    """The distinct rows, and the rows of the batch. The two batches end on different rows,
    which is what their other calls repeat."""
    yield from ((_narrow_rows(scope), rows) for rows in (DISTINCT_ROWS, 5))


def large_batches(scope: Scope) -> Iterator[tuple[Logits, int]]:
    """Past a chunk of 2**14 rows, and one of 2**22 logits. Nightly goes to 2**15 and 2**24."""
    if SHAPE.given(scope).is_row_by_row:
        return
    recipes = tuple(Recipe("tied", seed, 2.0) for seed in range(DISTINCT_ROWS))
    narrow, wide = _narrow_rows(scope), Logits(_WIDE, recipes, DTYPE.nearest(scope))
    yield from ((narrow, 16_400), (wide, 131))
    if scope.is_nightly:
        yield from ((narrow, 65_536), (wide, 515))


def repeated(distinct: Logits, rows: int) -> Logits:
    return distinct.with_rows([row % len(distinct.rows) for row in range(rows)])


def _narrow_rows(scope: Scope) -> Logits:
    """No two logits of a row tie, none is 0, and each is exact in every dtype."""
    falling = 1.125 - np.arange(_NARROW) / 2
    rows = [np.roll(falling, 5 * row) + row / 4 for row in range(DISTINCT_ROWS)]
    return Logits.of(rows, DTYPE.nearest(scope))
