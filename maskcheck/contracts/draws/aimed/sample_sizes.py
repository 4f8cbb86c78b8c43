"""Fixed sample cases at size: each batch size, real vocabularies, and many masked tokens."""

import math
from collections.abc import Iterator
from typing import Any

from maskcheck.batch.axes import DTYPE
from maskcheck.batch.logits import REAL_VOCABULARIES, Logits, Recipe
from maskcheck.contracts.draws.axes.effort import FEWEST_WIDE_DRAWS, MASKED_DRAWS, WIDE_DRAWS
from maskcheck.contracts.draws.axes.power import POWER
from maskcheck.contracts.draws.case.limits import REAL_WIDTH, WIDTHS, calls_for, wide_batch
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.strategy.sample import one_row
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import Scope

NEARLY_ALL_MASKED = KeepMaskCase(Logits(8193, (Recipe("empty", planted=((5, 0.0), (8000, -1.0))),)))
MASKED_BATCH = 32
"""A call on so few of those rows stays within a processor's cache."""


def at_size(scope: Scope) -> Iterator[SampleCase]:
    """The cheapest come first, since a finding on a large case is hardly shrunk."""
    settings = {"temperature": 0.75, "top_k": 4, "top_p": 0.875, "min_p": 0.125}
    row = one_row(-1.0, 0.0, -3.0, -0.25, -0.5, **_taken(settings, scope))
    for batch, calls in POWER.at_each_batch_size(scope):
        yield SampleCase(row, batch, calls, seed=batch)
    if draws := WIDE_DRAWS.draws(scope):
        yield from _for_a_gross_fault(scope)
        yield from _on_heavy_tails(draws, scope)
    if tokens := MASKED_DRAWS.tokens(scope):
        draws = tokens // NEARLY_ALL_MASKED.logits.width
        yield SampleCase(NEARLY_ALL_MASKED, MASKED_BATCH, calls_for(draws, MASKED_BATCH))


def _taken(settings: dict[str, Any], scope: Scope) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in scope.keywords}


def _wide(width: int, row: Recipe, draws: int, batch: int, scope: Scope) -> SampleCase:
    filters = KeepMaskCase(Logits(width, (row,), DTYPE.nearest(scope)))
    return SampleCase(filters, batch, calls_for(draws, batch), seed=width + batch)


def _for_a_gross_fault(scope: Scope) -> Iterator[SampleCase]:
    """Rows on which such a fault moves most of the mass, so that a few draws show it."""
    flat = Recipe("uniform", scale=0.25)
    yield _wide(max(REAL_VOCABULARIES), flat, draws=14, batch=7, scope=scope)
    if settings := _taken({"top_k": 200, "top_p": 0.9375, "min_p": 0.03125}, scope):
        filtered = _wide(REAL_WIDTH, Recipe("zipf", scale=0.5), draws=16, batch=8, scope=scope)
        yield filtered.but(filters=filtered.filters.but(**settings))

    # The best token is in the first block, and four fifths of the mass in the last part block.
    # Kernels split a row into blocks when the batch is small.
    crowd = ((REAL_WIDTH - 1 - token, math.log(3 * REAL_WIDTH / 32)) for token in range(64))
    best = (7, math.log(REAL_WIDTH / 2))
    planted = tuple((token, round(logit, 2)) for token, logit in (best, *crowd))
    yield _wide(REAL_WIDTH, Recipe("flat", planted=planted), draws=48, batch=1, scope=scope)

    # Half of the mass is on tokens that lie 12 nats below the best.
    deep_tail = Recipe("uniform", scale=0.25, offset=-12.0, planted=((100_003, 0.0),))
    yield _wide(REAL_WIDTH, deep_tail, FEWEST_WIDE_DRAWS, batch=6, scope=scope)


def _on_heavy_tails(draws: int, scope: Scope) -> Iterator[SampleCase]:
    # With the fewest draws, a Zipf row of a real vocabulary would show less than the rows above.
    for width in WIDTHS if draws > FEWEST_WIDE_DRAWS else WIDTHS[:2]:
        # A narrower row gets a sixteenth of the logits, but never fewer draws.
        own = max(draws, draws * REAL_WIDTH // (16 * width))
        yield _wide(width, Recipe("zipf", seed=1), own, wide_batch(width), scope)
