"""Sample cases: many shallow ones over keep-mask's rows, a few deep ones, and rare coins."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from hypothesis import strategies as st

from maskcheck.batch.axes import DTYPE
from maskcheck.batch.choices import Chooser
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import rounded
from maskcheck.batch.strategy import Size, cases_from
from maskcheck.contracts.draws.axes.power import POWER
from maskcheck.contracts.draws.axes.sample import AXES, SEEDS
from maskcheck.contracts.draws.case.limits import in_batches
from maskcheck.contracts.draws.case.sample import KEYWORDS, SampleCase
from maskcheck.contracts.draws.strategy import coins
from maskcheck.contracts.masks import strategy as masks
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import Scope

Kind = Literal["small", "rare-coins", "deep", "medium", "wide"]

SHARES: Mapping[Kind, float] = {
    "small": 0.645,
    "rare-coins": 0.25,
    "medium": 0.08,
    "deep": 0.01,
    "wide": 0.015,
}
_MASKED = -math.inf
SHALLOW = 256
"""A shallow case draws from each row this many times less often than a deep one."""
_CELLS_FOR_A_DRAW = 2
"""A case with wide rows gets this many logits for each draw of a deep case."""
_MOST_ROWS = 5


def _seeds(choose: Chooser, scope: Scope) -> dict[str, int]:
    large = (2**31 - 2, 2**32 - 2, 2**53 + 1, 2**62) if SEEDS.may_be_large(scope) else ()
    seed = choose((0, 1, 42, *large, -1, -1, -1, -1, -1, -1))
    return {
        "seed": choose(range(2**30)) if seed < 0 else seed,
        "position": choose((0, 0, 1, 250, 4095, 65_530, 1_000_000)),
        "run": choose((1, 8, 8, 2, 1024)),
    }


def _shallow(choose: Chooser, filters: KeepMaskCase, most: int) -> SampleCase:
    if not filters.rows:
        return SampleCase(filters)
    draws = max(2, most // SHALLOW)
    # Kernels change path with the batch size, so some cases keep to a small batch.
    repeats = choose((draws, draws, draws, draws, 1, 1, 3, 16))
    repeats, calls = in_batches(draws, largest=repeats)
    return SampleCase(filters, repeats, min(calls, 8))


def from_wide_rows(filters: KeepMaskCase, most: int) -> SampleCase:
    """As many draws as cost about what a deep case of `most` draws does."""
    draws = most * _CELLS_FOR_A_DRAW // (filters.rows * filters.logits.width)
    return SampleCase(filters, max(1, min(draws, most // SHALLOW) // 2), calls=2)


def deep(filters: KeepMaskCase, most: int) -> SampleCase:
    """A case with all the draws that the target has time for."""
    return SampleCase(filters, *in_batches(most))


def one_row(*logits: float, dtype: Any = "float32", **parameters: Any) -> KeepMaskCase:
    row = tuple(rounded(logits, dtype).tolist())
    return KeepMaskCase(Logits(len(row), (row,), dtype), **parameters)


def _ordinary_row(choose: Chooser, scope: Scope) -> KeepMaskCase:
    """Up to 8 tokens that share the mass, so that any distortion has room to show."""
    logits = [choose(range(64)) / -32 for _ in range(choose((2, 3, 4, 5, 6)))]
    logits.insert(choose(range(len(logits) + 1)), choose((_MASKED, -5.0, -7.0)))
    settings = {
        "temperature": choose((1.0, 0.7, 1.3, 0.5)),
        "top_k": choose((None, 2, 3, 4)),
        "top_p": choose((None, 0.9, 0.7)),
        "min_p": choose((None, None, 0.2)),
    }
    taken = {name: value for name, value in settings.items() if name in scope.keywords}
    return one_row(*logits, dtype=DTYPE.draw(choose, scope), **taken)


def _under_a_rare_coin(choose: Chooser, scope: Scope) -> SampleCase:
    """A row whose first or last tokens must not be drawn, with an extreme first coin."""
    count = choose((1, 1, 2, 3, 5, 7, 10, 12, 13, 25, 41))
    step = choose((0, 1 / 8, 1 / 3))
    live = [-step * choose(range(8)) if step and count < 12 else 0.0 for _ in range(count)]
    cut_by_top_k = "top_k" in scope.keywords and choose((False, False, True))
    outside = -3.0 if cut_by_top_k else _MASKED
    logits = [*[outside] * choose((1, 0, 2)), *live, *[outside] * choose((1, 1, 0))]
    seed, position = choose(coins.rare_seeds(choose(range(min(len(logits), 4)))))
    filters = one_row(*logits, top_k=count if cut_by_top_k else None)
    return SampleCase(filters, seed=seed, position=position)


def _over_mask_rows(choose: Chooser, size: Size, scope: Scope) -> SampleCase | None:
    filters, most = masks.draw_case(choose, size, scope), POWER.most_draws(scope)
    if filters is None:
        return None
    # Repeating the rows makes the batch tall, so a few distinct ones are enough.
    filters = filters.with_rows(range(min(filters.rows, 2 if size == "wide" else _MOST_ROWS)))
    return _shallow(choose, filters, most) if size == "small" else from_wide_rows(filters, most)


def draw_case(choose: Chooser, kind: Kind, scope: Scope) -> SampleCase | None:
    if kind == "rare-coins":
        return AXES.fit(_under_a_rare_coin(choose, scope), scope)
    case: SampleCase | None
    if kind == "deep":
        case = deep(_ordinary_row(choose, scope), POWER.most_draws(scope))
    else:
        case = _over_mask_rows(choose, kind, scope)
    return case and AXES.fit(case.but(**_seeds(choose, scope)), scope)


def sample_cases(
    kind: Kind = "small",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = KEYWORDS,
    nightly: bool = False,
) -> st.SearchStrategy[SampleCase]:
    """`kind` is "small", "medium", "wide", "deep" (many draws) or "rare-coins" (extreme seeds)."""
    return cases_from(draw_case, kind, AXES.scope(domain, keywords, nightly))
