"""Drawn cases of log-probs and entropy, whole or sharded."""

import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from maskcheck.batch.axes import DTYPE, LAYOUT, PARAMS, ROWS, SHAPE, VALUES, Shape
from maskcheck.batch.axes.labels import IGNORED_LABEL, IGNORED_LABELS
from maskcheck.batch.choices import BYTES, Chooser, one_in
from maskcheck.batch.logits import REAL_VOCABULARIES, Logits, Recipe, Row
from maskcheck.batch.numbers import LARGEST, exact, rounded
from maskcheck.batch.strategy import cases_from, token_near_an_edge
from maskcheck.contracts.log_probs.axes import NEG_INF, TEMPERATURE, TOKENS, axes_of
from maskcheck.contracts.log_probs.case import MAX_SCALED, Keep, Kind, SoftmaxCase
from maskcheck.contracts.log_probs.filters import FILTERS
from maskcheck.kit import Scope
from maskcheck.ranks.shards import Sharding, draw_group, draw_padding, members

Size = Literal["small", "medium", "tall", "wide"]
SHARES: Mapping[Size, float] = {"small": 0.87, "medium": 0.08, "tall": 0.03, "wide": 0.02}

# Distinct rows come in odd numbers, so that rows a chunk apart always differ.
_DISTINCT_ROWS: Mapping[Size, tuple[int, ...]] = {
    "small": (1, 1, 2, 2, 3, 4),
    "medium": (1, 3),
    "tall": (3, 5, 7),
    "wide": (1,),
}
_ROWS: Mapping[Size, tuple[int | None, ...]] = {
    "small": (None,),
    "medium": (None, 6, 9, 33),
    "tall": (65, 129, 130),
    "wide": (None, 2),
}
_NIGHTLY_TALL_ROWS = (129, 258, 513, 1024, 1025, 2048, 2049, 2050, 4096, 4097, 4098, 8193)
"""A quick check meets such sizes in its fixed cases, which a slow target can be spared."""
_WIDTHS: Mapping[Size, tuple[int, ...]] = {
    "small": (2, 3, 3, 4, 4, 5, 6, 8, 9, 12, 1),
    "medium": (17, 33, 64, 127, 129, 257, 1000, 1023, 1024, 1025, 2049, 4097, 8193),
    "tall": (3, 4, 8, 13),
    "wide": REAL_VOCABULARIES,
}
_TEMPERATURES = (1.0, 0.7, 0.6, 0.5, 2.0, 1.3, 0.7, 0.1, 1.0, 0.01, 100.0, 0.002)
_TOP_KS = (None, 1, 2, 2, 3, None, 5, 50)
_TOP_PS = (None, 0.5, 0.9, 0.75, None, 0.95, 0.1)
_CLEAR_LEAD = 0.01
"""A greedy row's top token leads by this, so that its limit at temperature 0 is plain."""


def _holes(choose: Chooser, scope: Scope, dtype: str) -> float | None:
    """What stands for a masked token in a row's logits, if anything does."""
    fillers: list[float | None] = [None] * 3
    fillers += [-math.inf] if NEG_INF.is_allowed(scope) else []
    fillers += [-LARGEST[dtype]] if VALUES.are_extreme(scope) else []
    return choose(fillers)


def _listed_row(choose: Chooser, width: int, dtype: str, hole: float | None) -> Row:
    # Far offsets overflow or underflow exp() unless the maximum is taken off first.
    offset = choose((0, 0, 3, 20, 30, 0, -20, 100, -110, 1000, -5000))
    # Long steps give tokens whose probability is 0 in float32, and whose log-prob is finite.
    step = choose((1 / 64, 1 / 16, 1 / 16, 1 / 256, 0.25, 1.0, 1e-4))
    coarseness = choose((1, 1, 1, 64))  # A coarse row has ties.
    values = [offset - step * (choose(BYTES) // coarseness * coarseness) for _ in range(width)]
    if hole is not None and width > 1:
        spared = choose(range(width))
        values = [hole if i != spared and choose((0, 1)) else v for i, v in enumerate(values)]
    return tuple((rounded(values, dtype) + 0.0).tolist())


def _recipe(choose: Chooser, width: int, dtype: str, hole: float | None) -> Recipe:
    def planted(*logits: float) -> tuple[tuple[int, float], ...]:
        return tuple((token_near_an_edge(choose, width), exact(x, dtype)) for x in logits)

    seed = choose(BYTES)
    if hole is not None:  # What a grammar leaves. Whole blocks and shards hold nothing.
        few = planted(*(0, -1, 0.5, -3.5, -120)[: choose((2, 3, 5, 1))])
        return (
            Recipe("empty", planted=few) if hole == -math.inf else Recipe("flat", 0, 0.0, hole, few)
        )
    # The oracle's work grows with the number of different logits, which bfloat16 keeps low.
    smooth: Any = "gaussian" if width < 300 or dtype == "bfloat16" else "tied"
    style = choose(("smooth", "peaked", "long-tail", "flat"))
    if style == "smooth":
        return Recipe(smooth, seed, choose((3.0, 1.0, 0.1, 8.0)), choose((0.0, 10.0, -40.0)))
    if style == "peaked":
        return Recipe(smooth, seed, 2.0, 0.0, planted(*(14, 13, 12.5)[: choose((1, 2, 3))]))
    if style == "long-tail":  # One token over a tail whose terms a float32 sum rounds badly.
        tail = choose((-math.log(width), -16.65, -9.25, -12.0, -17.3))
        top = choose((0.0, 20.0))
        return Recipe("flat", 0, 0.0, top + tail, planted(top))
    return Recipe("flat", 0, 0.0, choose((0.0, 5.0, -90.0)))


def _keep(choose: Chooser, row: NDArray[np.float32]) -> Keep:
    """A mask that keeps at least one ordinary logit."""
    ordinary = np.flatnonzero(np.abs(row) <= MAX_SCALED)
    anchor = int(ordinary[token_near_an_edge(choose, len(ordinary))])
    style = choose(("top", "from", "until", "not-the-best", "all"))
    if style == "top":  # As top-k or top-p leaves it.
        return Keep(floor=float(row[anchor]))
    if style == "from":  # The first blocks or shards are masked whole.
        return Keep(start=anchor)
    if style == "until":
        return Keep(stop=anchor + 1)
    best = int(row.argmax())  # A grammar may forbid the highest logit, however far it leads.
    return Keep(dropped=(best,) if style == "not-the-best" and best != anchor else ())


def _temperature(choose: Chooser, case: SoftmaxCase, rows: range, scope: Scope) -> float:
    """One that suits these rows."""
    array = case.logits.array[rows]
    if TEMPERATURE.may_be_zero(scope) and one_in(choose, 5):
        live = np.where(case.live[rows], array, -np.inf)
        near_the_top = live >= live.max(axis=1, keepdims=True) - _CLEAR_LEAD
        if (near_the_top.sum(axis=1) == 1).all():
            return 0.0
    sizes = np.abs(array)
    coolest = float(sizes[sizes <= MAX_SCALED].max()) / MAX_SCALED
    return exact(max(choose(_TEMPERATURES), 1.001 * coolest))


def _token(choose: Chooser, case: SoftmaxCase, row: int, scope: Scope) -> int:
    logits = case.logits.array[row]
    if IGNORED_LABELS.are_given(scope) and one_in(choose, 4):
        return IGNORED_LABEL
    if TOKENS.may_be_masked(scope) and not case.live[row].all() and one_in(choose, 3):
        outside = np.flatnonzero(~case.live[row])
        return int(outside[token_near_an_edge(choose, len(outside))])
    candidates = np.flatnonzero(case.live[row] & (np.abs(logits) <= MAX_SCALED))
    anywhere = token_near_an_edge(choose, len(candidates))
    likeliest, rarest = logits[candidates].argmax(), logits[candidates].argmin()
    return int(candidates[choose((anywhere, anywhere, likeliest, rarest))])


def _batched(choose: Chooser, case: SoftmaxCase, scope: Scope) -> SoftmaxCase:
    if ROWS.may_be_empty(scope) and one_in(choose, 16):
        case = case.but(repeated_to=0)
    shape = SHAPE.given(scope)
    if shape is Shape.ANY:
        shape = choose((Shape.BATCH, Shape.SEQUENCE))
    if shape is not Shape.SEQUENCE:
        return case
    sequences = choose([count for count in (1, 2, 3, 4) if case.rows % count == 0])
    return case.but(sequences=sequences, sliced=choose((False, True)))


def _filtered(choose: Chooser, case: SoftmaxCase, scope: Scope) -> SoftmaxCase:
    """The case with top-k or top-p, unless a few tries find no cut that is beyond doubt."""
    for _ in range(choose((0, 3, 3))):
        top_k = choose(_TOP_KS) if "top_k" in scope.keywords else None
        top_p = choose(_TOP_PS) if "top_p" in scope.keywords else None
        filtered = FILTERS.fit(case.but(top_k=top_k, top_p=top_p and exact(top_p)), scope)
        if filtered is not None and filtered.is_filtered:
            return filtered
    return case


def draw_case(kind: Kind, choose: Chooser, size: Size, scope: Scope) -> SoftmaxCase:
    distinct, width = choose(_DISTINCT_ROWS[size]), choose(_WIDTHS[size])
    group, padded = draw_group(choose, scope), "real_vocab_size" in scope.keywords
    if kind.sharded and not padded:
        width += -width % len(members(group, scope.world_size))
    gap, dtype = LAYOUT.draw(choose, scope), DTYPE.draw(choose, scope)
    make_row = _listed_row if size in ("small", "tall") else _recipe
    rows = [make_row(choose, width, dtype, _holes(choose, scope, dtype)) for _ in range(distinct)]
    heights = _NIGHTLY_TALL_ROWS if scope.is_nightly and size == "tall" else _ROWS[size]
    case = SoftmaxCase(Logits(width, tuple(rows), dtype, gap), repeated_to=choose(heights))

    if "keep_mask" in scope.keywords and choose((False, True, True)):
        case = case.but(keep=tuple(_keep(choose, row) for row in case.logits.array))
    changes: dict[str, Any] = {}
    if "temperature" in scope.keywords:
        if PARAMS.draw(choose, scope) == "scalar":
            changes["temperature"] = _temperature(choose, case, range(distinct), scope)
        else:
            each = (range(row, row + 1) for row in range(distinct))
            changes["temperature"] = tuple(_temperature(choose, case, row, scope) for row in each)
    if kind.with_tokens:
        changes["tokens"] = tuple(_token(choose, case, row, scope) for row in range(distinct))
    if kind.sharded:
        padding = draw_padding(choose, case.logits) if padded else (0, 0.0)
        changes["sharding"] = Sharding(*padding, group)

    drawn = _batched(choose, case.but(**changes), scope)
    fitted = axes_of(kind).fit(drawn, scope)
    assert fitted is not None, f"drew a case outside its domain: {drawn}"
    return _filtered(choose, fitted, scope) if scope.keywords & set(kind.filters) else fitted


def _cases(
    kind: Kind,
    size: Size = "small",
    *,
    world_size: int = 2,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] | None = None,
    nightly: bool = False,
) -> st.SearchStrategy[SoftmaxCase]:
    """`size` is "small", "medium", "tall" or "wide". Only a sharded case has a world size."""
    taken = kind.keywords if keywords is None else keywords
    scope = axes_of(kind).scope(domain, taken, nightly, world_size if kind.sharded else 1)
    return cases_from(functools.partial(draw_case, kind), size, scope)


log_probs_cases = functools.partial(_cases, Kind(with_tokens=True, sharded=False))
entropy_cases = functools.partial(_cases, Kind(with_tokens=False, sharded=False))
sharded_log_probs_cases = functools.partial(_cases, Kind(with_tokens=True, sharded=True))
sharded_entropy_cases = functools.partial(_cases, Kind(with_tokens=False, sharded=True))
