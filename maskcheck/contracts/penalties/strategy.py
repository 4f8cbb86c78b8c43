"""Penalties cases, in which a few tokens meet in the prompt, the output and the bias."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from hypothesis import strategies as st

from maskcheck.batch.axes import DTYPE, LAYOUT, PARAMS, ROWS, VALUES
from maskcheck.batch.choices import Chooser, one_in, per_row
from maskcheck.batch.logits import REAL_VOCABULARIES, Logits, Recipe, Row
from maskcheck.batch.numbers import LARGEST, exact
from maskcheck.batch.strategy import cases_from, token_near_an_edge
from maskcheck.contracts.penalties.axes import (
    AXES,
    FLOAT16_OUTPUT,
    HISTORY,
    REPETITION,
    SHORT_HISTORY,
)
from maskcheck.contracts.penalties.case import (
    HISTORIES,
    KEYWORDS,
    PENALTIES,
    History,
    PenaltiesCase,
    Penalty,
    Request,
    Run,
)
from maskcheck.kit import Scope

Size = Literal["small", "medium", "long", "tall", "wide"]
SHARES: Mapping[Size, float] = {
    "small": 0.82,
    "medium": 0.1,
    "long": 0.05,
    "tall": 0.01,
    "wide": 0.02,
}

# Rows, widths and lengths of runs, on both sides of words, blocks and the limits of counters.
_ROWS: Mapping[Size, Sequence[int]] = {
    "small": (1, 1, 2, 2, 2, 3, 4, 0),
    "medium": (1, 2, 3, 8, 9, 17, 33, 65),
    "long": (1, 2, 3),
    "tall": (129, 257, 513),
    "wide": (1, 2, 3),
}
_WIDTHS: Mapping[Size, Sequence[int]] = {
    "small": (2, 3, 3, 4, 5, 8, 1),
    "medium": (31, 32, 33, 64, 65, 129, 257, 1000, 1025, 4097, 8193),
    "long": (3, 33, 257, 1025),
    "tall": (3, 8, 33),
    "wide": REAL_VOCABULARIES,
}
_RUN_LENGTHS: Mapping[Size, Sequence[int]] = {
    "small": (2, 3, 5),
    "medium": (2, 7, 17, 33, 65),
    "long": (127, 128, 255, 256, 257, 1023, 1025, 2049, 4097, 8193, 32_768, 65_536, 70_000),
    "tall": (2, 3),
    "wide": (2, 300, 1025),
}
_MOST_PIECES = 4

_LOGITS = (1.0, -1.0, 4.0, 0.0, -math.inf, 0.3, -0.3, 2.7, -5.1, 17.9, -23.3, 1e-3, -math.inf, 90.0)
_BIASES = (1.0, -1.0, 0.1, -2.5, 7.3, 100.0, -100.0, 0.0)
_ADDITIVE = (1.0, 0.5, -1.0, 0.1, 2.0, -2.0, -0.3, 0.01, 1e-3)
_VALUES: Mapping[Penalty, Sequence[float]] = {
    "repetition_penalty": (2.0, 1.1, 1.3, 0.5, 0.9, 1.05, 1.001, 0.1),
    "frequency_penalty": _ADDITIVE,
    "presence_penalty": _ADDITIVE,
}
_EXTREME_REPETITION = (1e-46, 1e-40, 1e-30, 1e-3, 10.0, 100.0)


def _history(choose: Chooser, tokens: Sequence[int], lengths: Sequence[int]) -> History:
    def piece() -> int | Run:
        token = choose(tokens)
        step = choose((None, None, 0, 1, None, 0, 37))
        return token if step is None else Run(token, choose(lengths), step)

    return tuple(piece() for _ in range(choose((1, 2, 0, 3, _MOST_PIECES))))


def _logits_row(
    choose: Chooser, width: int, tokens: Sequence[int], values: Sequence[float], dtype: str
) -> Row:
    if width <= 8:
        return tuple(exact(choose(values), dtype) for _ in range(width))
    planted = tuple((token, exact(choose(values), dtype)) for token in tokens[:3])
    return Recipe("gaussian", choose(range(4)), 4.0, choose((0.0, 10.0, -10.0)), planted)


def _penalty(choose: Chooser, name: Penalty, scope: Scope, in_tensor: bool) -> float:
    if name == "repetition_penalty" and REPETITION.is_extreme(scope) and one_in(choose, 2):
        value = choose(_EXTREME_REPETITION)
        if exact(value) == 0:  # Only a Python number can be so small.
            return exact(1e-45) if in_tensor else value
        return exact(value)
    return exact(choose(_VALUES[name]))


def _steps(choose: Chooser, scope: Scope) -> list[str]:
    """Often one step is on alone. That names the faulty step, and takes engines' short cuts."""
    steps = [name for name in (*PENALTIES, "logit_bias") if name in scope.keywords]
    each_alone = [[name] for name in steps]
    all_together = [steps] * 3
    some_together = [steps[:2], steps[::3], steps[1:]]
    return choose([*each_alone, *all_together, *some_together])


def _run_lengths(size: Size, dtype: str, scope: Scope) -> list[int]:
    longest = FLOAT16_OUTPUT // _MOST_PIECES if dtype == "float16" else math.inf
    if HISTORY.is_short(scope):
        longest = SHORT_HISTORY // (len(HISTORIES) * _MOST_PIECES)
    return [length for length in _RUN_LENGTHS[size] if length <= longest]


def draw_case(choose: Chooser, size: Size, scope: Scope) -> PenaltiesCase:
    rows, width = ROWS.draw(choose, scope, _ROWS[size]), choose(_WIDTHS[size])
    gap, dtype = LAYOUT.draw(choose, scope), DTYPE.draw(choose, scope)
    tokens = range(width) if width <= 8 else [token_near_an_edge(choose, width) for _ in range(5)]
    logit_values: Sequence[float] = _LOGITS
    if VALUES.are_extreme(scope):
        logit_values = (*_LOGITS, -LARGEST[dtype], -LARGEST[dtype], LARGEST[dtype])
    lengths, steps = _run_lengths(size, dtype, scope), _steps(choose, scope)
    taken = [name for name in PENALTIES if name in scope.keywords]
    tensors = tuple(name for name in taken if PARAMS.draw(choose, scope) == "per-row")
    scalars = {
        name: _penalty(choose, name, scope, in_tensor=False)
        for name in PENALTIES
        if name in steps and name not in tensors
    }

    def request(pick: Chooser, row: int) -> Request:
        fields: dict[str, Any] = dict(scalars.items())
        for history in HISTORIES:
            if history in scope.keywords:
                fields[history] = _history(pick, tokens, lengths)
        for name in tensors:
            if name in steps and not one_in(pick, 3):
                fields[name] = _penalty(pick, name, scope, in_tensor=True)
        if "logit_bias" in steps:
            bias = {pick(tokens): exact(pick(_BIASES)) for _ in range(pick((1, 0, 2, 4)))}
            fields["logit_bias"] = tuple(bias.items())
        return Request(**fields)

    values = per_row(
        choose, rows, lambda pick, _: _logits_row(pick, width, tokens, logit_values, dtype)
    )
    logits = Logits(width, values, dtype, gap)
    return PenaltiesCase(logits, per_row(choose, rows, request), tensors)


def penalties_cases(
    size: Size = "small",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = KEYWORDS,
) -> st.SearchStrategy[PenaltiesCase]:
    """See `PenaltiesCase.tensors`. `size` is "small", "medium", "long", "tall" or "wide"."""
    return cases_from(draw_case, size, AXES.scope(domain, keywords))
