"""Steps towards a smaller batch, for the families' own shrinkers to compose."""

from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.batch.case import Case
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.numbers import number, rounded

MOST_LISTED = 512
"""A recipe is written out value by value once it has at most this many logits."""
_MOST_ROUNDED = 64


def without_runs(count: int, finest: int = 32) -> Iterator[list[int]]:
    """`range(count)` less one run: halves, then quarters, and so on down to `finest` parts."""
    size = count
    while size > 1 and size * finest > count:
        size = (size + 1) // 2
        for start in reversed(range(0, count, size)):
            yield [*range(start), *range(start + size, count)]


def smaller_batches(case: Case) -> Iterator[Case]:
    """Every step, for a case that names no token."""
    yield from map(case.with_rows, without_runs(case.rows))
    for steps in (fewer_columns, rounder_logits):
        yield from (case.but(logits=logits) for logits in steps(case.logits))


def fewer_columns(logits: Logits) -> Iterator[Logits]:
    width = logits.width
    if any(isinstance(row, Recipe) for row in logits.rows) or not logits.rows:
        for narrower in (1, 2, 4, 16, width // 16, width // 2, width * 7 // 8, width - 1):
            if 0 < narrower < width:
                yield logits.narrowed(narrower)
        if len(logits.rows) * width > MOST_LISTED or not logits.rows:
            return
    # What decides an answer is usually at the top, so first keep the best columns alone.
    best = np.argsort(-logits.array.max(axis=0), kind="stable")
    for count in (2, 4, 16, width // 16, width // 2):
        if 0 < count < width:
            yield logits.with_values(logits.array[:, np.sort(best[:count])])
    for columns in without_runs(width):
        yield logits.with_values(logits.array[:, columns])


def rounder_logits(logits: Logits) -> Iterator[Logits]:
    """The same small batch, with values that are shorter to write."""
    if not 0 < logits.array.size <= _MOST_ROUNDED:
        return

    def holding(values: np.typing.ArrayLike) -> Logits:
        return logits.with_values(rounded(values, logits.dtype) + 0.0)  # Adding 0 clears a -0.0.

    values = logits.array.astype(np.float64)
    yield holding(values)
    yield holding(values - values.max(axis=1, keepdims=True))
    for digits in (0, 1, 2):
        yield holding(values.round(digits))
    for place, value in np.ndenumerate(values):
        for plain in _plainer_than(float(value)):
            changed = values.copy()
            changed[place] = plain
            yield holding(changed)


def _plainer_than(value: float) -> Sequence[float]:
    def plainness(logit: float) -> tuple[int, float]:
        return len(number(logit)), abs(logit)

    nearby = (float(f"{value:.1g}"), float(np.round(value)), float(np.round(value, 1)))
    candidates = dict.fromkeys((0.0, -1.0, -2.0, -10.0, *nearby))
    return [plain for plain in candidates if plainness(plain) < plainness(value)]
