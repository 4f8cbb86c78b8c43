"""Keep-mask cases. Each cut is aimed at a place in its own row where a small fault would show."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from maskcheck.batch.axes import PARAMS
from maskcheck.batch.axes.parameters import Passing
from maskcheck.batch.choices import Chooser, one_in, per_row
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import exact
from maskcheck.batch.strategy import Size, cases_from, distinct_logits
from maskcheck.contracts.masks.axes import (
    AXES,
    FILTERS_ALONE,
    INPUT,
    MAX_REAL_LOGIT,
    MAX_SCALED,
    PLACEMENT,
    SHARDED_AXES,
    SPREAD,
    TEMPERATURE,
    TOP_P,
    may_be_spoiled,
)
from maskcheck.contracts.masks.case import (
    FILTERS,
    MAX_SPREAD,
    PARAMETERS,
    SHARDED_KEYWORDS,
    KeepMaskCase,
    ShardedCase,
)
from maskcheck.kit import Scope
from maskcheck.ranks.shards import draw_group, draw_padding, members

_COLDEST = 2.0001e-5
"""As a float32, it stays above the temperature that engines take for 0."""
_TEMPERATURES = (1.0, 1.0, 0.7, 0.5, 2.0, 1.3, 0.1, 0.7, 0.01, 100.0, 1e-3, _COLDEST)
_TOP_PS = (0.9, 0.5, 0.95, 0.75, 0.25, 0.15, 0.99, 0.999, 1.0, 1.0, 1 - 2.0**-24, 1e-3, 1e-9, 1e-30)
_MIN_PS = (0.1, 0.5, 0.05, 0.0, 0.0, 1.0, 0.9, 1e-3, 1e-8)
_NUDGES = (1e-2, -1e-2, 3e-4, -3e-4, 2e-5, -2e-5, 0.0, 0.0, 6e-8, -6e-8, 5e-6, -5e-6)
"""How far beside a boundary a cut is put: from coarse errors down to one float32 rounding."""
_USUAL_FILTER_SETS = (("top_p",), ("top_k",), ("min_p",), ("top_k", "top_p"))
_FILTER_SETS: tuple[tuple[str, ...], ...] = (
    *_USUAL_FILTER_SETS * 2,
    ("top_p", "min_p"),
    ("top_k", "min_p"),
    FILTERS,
    FILTERS,
    ("top_p",),
    (),
)
_WAYS: tuple[Passing, ...] = ("scalar", "scalar", "per-row", "per-row", "per-row", "one-element")
_MOST_CHUNKS = 5
"""Each chunk costs collectives, so a tall batch gets no chunk size of 1."""


def _depth(choose: Chooser, count: int) -> int:
    """A number of tokens from 1 to `count`, at any scale."""
    if count <= 16:
        return choose(range(1, count + 1))
    depths = (1, 2, 3, 5, 20, 50, 64, 65, 129, 257, 1025, 2049, count // 10, count // 2, count - 1)
    return min(count, choose(depths))


def _takes_a_usual_value(choose: Chooser) -> bool:
    """Two cuts in five are at a value that people type. The others are aimed at their row."""
    return choose(range(5)) < 2


class _Parameters:
    """Draws the parameters for a batch. Each is aimed with those before it taken into account."""

    def __init__(self, logits: Logits, scope: Scope) -> None:
        self.logits, self.scope = logits, scope
        self.drawn: dict[str, Any] = {}
        # An empty batch has scalar parameters too. They are aimed at a stand-in row.
        array = logits.array if logits.rows else np.zeros((1, 1), np.float32)
        descending = np.sort(array)[:, ::-1].astype(np.float64)
        self.ranked: list[NDArray[np.float64]] = [row[row > -np.inf] for row in descending]

    def draw(self, choose: Chooser, name: str) -> None:
        """Draw one parameter. Its method gets a row to aim at, and all the rows that it serves."""
        make: Callable[[Chooser, int, Sequence[int]], float] = getattr(self, name)
        way = PARAMS.draw(choose, self.scope, _WAYS)
        if way == "per-row":
            rows = len(self.logits.rows)
            self.drawn[name] = per_row(choose, rows, lambda pick, row: make(pick, row, [row]))
            return
        every_row = range(len(self.ranked))
        value = make(choose, choose(every_row), every_row)
        self.drawn[name] = value if way == "scalar" else (value,)

    def temperature(self, choose: Chooser, row: int, served: Sequence[int]) -> float:
        rows = [self.ranked[index] for index in served]
        lowest_for_spread = 0.0
        if not SPREAD.may_underflow(self.scope):
            lowest_for_spread = max(logits[0] - logits[-1] for logits in rows) / MAX_SPREAD
        may_be_greedy = TEMPERATURE.may_be_zero(self.scope) and lowest_for_spread <= 1
        if may_be_greedy and one_in(choose, 8):
            return 0.0
        largest = max(map(_largest_ordinary, rows))
        # Rounding blurs every cut of a row that is scaled far up, so few rows are.
        unbounded = largest <= MAX_REAL_LOGIT and one_in(choose, 4)
        lowest_for_size = 0.0 if unbounded else largest / MAX_SCALED
        lowest = max(lowest_for_spread, lowest_for_size) * 1.001  # A margin for rounding.
        return exact(max(choose(_TEMPERATURES), lowest))

    def top_k(self, choose: Chooser, row: int, served: Sequence[int]) -> int:
        width = self.logits.width
        if one_in(choose, 5):  # The spellings of "off".
            return choose((width, 0, -1, width + 1, 0, 1 << 30, 2**31 - 1))
        # One more than the finite tokens tempts a target to keep a token at -inf.
        deepest = min(width - 1, len(self.ranked[row]) + 1)
        return _depth(choose, max(1, deepest))

    def top_p(self, choose: Chooser, row: int, served: Sequence[int]) -> float:
        if TOP_P.may_be_zero(self.scope) and one_in(choose, 10):
            return 0.0
        if _takes_a_usual_value(choose):
            return exact(choose(_TOP_PS))
        logits, top_k = self.ranked[row], self._at("top_k", row) or 0
        # Under most conventions, top-p sees only what top-k leaves.
        if top_k > 0 and not one_in(choose, 3):
            logits = logits[:top_k]
        mass = np.exp((logits - logits[0]) / self._scale(row)).cumsum()
        kept = _depth(choose, max(1, len(mass) - 1))
        share = mass[kept - 1] / mass[-1]
        return exact(min(1.0, max(1e-6, share + choose(_NUDGES))))

    def min_p(self, choose: Chooser, row: int, served: Sequence[int]) -> float:
        if _takes_a_usual_value(choose):
            return exact(choose(_MIN_PS))
        logits = self.ranked[row]
        last_kept = logits[_depth(choose, len(logits)) - 1]
        weight = np.exp((last_kept - logits[0]) / self._scale(row))
        return exact(min(1.0, max(1e-30, weight * (1 + choose(_NUDGES)))))

    def _at(self, name: str, row: int) -> Any:
        value = self.drawn.get(name)
        if not isinstance(value, tuple):
            return value
        return value[row % len(value)] if value else None

    def _scale(self, row: int) -> float:
        return self._at("temperature", row) or 1.0


def _largest_ordinary(descending: NDArray[np.float64]) -> float:
    """The largest size among a row's logits, those near the dtype's limits aside."""
    largest: float = max(descending[0], -descending[-1])
    if largest <= MAX_SCALED:
        return largest
    sizes = np.abs(descending)
    return float(sizes[sizes <= MAX_SCALED].max(initial=0))


def draw_case(
    choose: Chooser, size: Size, scope: Scope, multiple_of: int = 1
) -> KeepMaskCase | None:
    """A case whose width is a multiple of `multiple_of`."""
    logits, order = distinct_logits(choose, size, scope, multiple_of)
    filters = choose(_FILTER_SETS)
    if filters and scope.keywords.isdisjoint(filters):  # Use the filters that the target does take.
        filters = FILTERS
    parameters = _Parameters(logits, scope)
    for name in ("temperature", *filters):
        if name in scope.keywords:
            parameters.draw(choose, name)
    if isinstance(parameters.drawn.get("top_k"), tuple):
        parameters.drawn["top_k_dtype"] = choose(("int64", "int32"))

    drawn = KeepMaskCase(logits, **parameters.drawn)
    case = FILTERS_ALONE.fit(drawn, scope)
    if case is None:  # With no temperature to raise, a row may be too spread out.
        # A row of one token has no top_k below its size.
        may_not_fit = not SPREAD.may_underflow(scope) or drawn.logits.width == 1
        assert may_not_fit, f"drew a case outside its domain: {drawn}"
        return None
    distinct: KeepMaskCase = INPUT.fit(case, scope)
    return distinct if len(order) == distinct.rows else distinct.with_rows(order)


def draw_sharded_case(choose: Chooser, size: Size, scope: Scope) -> ShardedCase | None:
    """Chunks, active rows, padding and a group, around a keep-mask case."""
    group, padded = draw_group(choose, scope), "real_vocab_size" in scope.keywords
    ranks = len(members(group, scope.world_size))
    whole = draw_case(choose, size, scope, multiple_of=1 if padded else ranks)
    if whole is None:
        return None

    rows = whole.rows
    fields: dict[str, Any] = {"group": group}
    if "chunk_size" in scope.keywords:
        sizes = (1, 1, 2, 2, 3, rows - 1, rows, rows + 1, 32)
        fields["chunk_size"] = max(choose(sizes), math.ceil(rows / _MOST_CHUNKS), 1)
    if "active_rows" in scope.keywords:
        odds = choose((None, (True, False), (True, True, False), None, (True,), (False,)))
        if odds:
            fields["active_rows"] = per_row(choose, rows, lambda pick, _: pick(odds))
            fields["inactive_rows_hold"] = choose((None, None, math.nan, -math.inf, math.inf))
    if padded:
        fields["spare_columns"], fields["padding_holds"] = draw_padding(choose, whole.logits)
    if PLACEMENT.may_be_host(scope):
        fields["params_on_host"] = choose((False, False, True))
    if size == "small" and one_in(choose, 12):
        fields["spoiled"] = choose([*may_be_spoiled(scope)] or [None])
        fields["spoiled_by"] = choose((1, -1))
    return ShardedCase(whole, **fields)


def keep_mask_cases(
    size: Size = "small",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = PARAMETERS,
    nightly: bool = False,
) -> st.SearchStrategy[KeepMaskCase]:
    """Cases for `f(logits, *, temperature, top_k, top_p, min_p)`; see `KeepMaskCase.tensors`.

    `size` is "small", "medium", "tall" (over 128 rows), "wide" (real vocabularies) or "long-tail".
    A parameter that is not among `keywords` is left off. `nightly` allows larger batches.
    """
    return cases_from(draw_case, size, AXES.scope(domain, keywords, nightly))


def sharded_keep_mask_cases(
    size: Size = "small",
    *,
    world_size: int = 2,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = SHARDED_KEYWORDS,
    nightly: bool = False,
) -> st.SearchStrategy[ShardedCase]:
    """Cases for a vocabulary-parallel keep mask. Options are as for `keep_mask_cases`."""
    scope = SHARDED_AXES.scope(domain, keywords, nightly, world_size)
    return cases_from(draw_sharded_case, size, scope)
