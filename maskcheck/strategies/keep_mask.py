"""Keep-mask cases. Each cut is aimed at a place in its own row where a small fault would show."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st
from numpy.typing import NDArray

from maskcheck.cases.keep_mask import (
    MAX_SCALED,
    MAX_SPREAD,
    MIN_TEMPERATURE,
    PARAMETERS,
    KeepMaskCase,
    within,
)
from maskcheck.cases.logits import Logits, exact
from maskcheck.strategies.domains import KEEP_MASK, complete
from maskcheck.strategies.logits import Chooser, Size, chooser, draw_logits, per_row

_TEMPERATURES = (1.0, 1.0, 0.7, 0.5, 2.0, 1.3, 0.1, 0.7, 0.01, 100.0, 1e-3, MIN_TEMPERATURE)
_TOP_PS = (0.9, 0.5, 0.95, 0.75, 0.25, 0.15, 0.99, 0.999, 1.0, 1.0, 1 - 2.0**-24, 1e-3, 1e-9, 1e-30)
_MIN_PS = (0.1, 0.5, 0.05, 0.0, 0.0, 1.0, 0.9, 1e-3, 1e-8)
_NUDGES = (1e-2, -1e-2, 3e-4, -3e-4, 2e-5, -2e-5, 0.0, 0.0, 6e-8, -6e-8, 5e-6, -5e-6)
_FILTER_SETS = ("p", "k", "m", "kp", "p", "k", "m", "kp", "pm", "km", "kpm", "kpm", "p", "")


def _depth(choose: Chooser, count: int) -> int:
    """A number of tokens from 1 to `count`, at any scale."""
    if count <= 16:
        return choose(range(1, count + 1))
    near = (1, 2, 3, 5, 20, 50, 64, 65, 129, 1025, count // 10, count // 2, count - 1)
    return max(1, min(count, choose(near)))


def _parameters(
    choose: Chooser, logits: Logits, domain: Mapping[str, str], keywords: frozenset[str]
) -> dict[str, Any]:
    rows, width = len(logits.rows), logits.width
    drawn: dict[str, Any] = {"temperature": 1.0, "top_k": None, "top_p": None, "min_p": None}

    @functools.cache
    def finite(row: int) -> NDArray[np.float64]:
        values = logits.array[row] if rows else np.zeros(1, np.float32)
        return np.flip(np.sort(values[np.isfinite(values)].astype(np.float64)))

    def at(name: str, row: int) -> Any:
        value = drawn[name]
        return (value[row % len(value)] if value else None) if isinstance(value, tuple) else value

    def weights(row: int) -> NDArray[np.float64]:
        scale: float = at("temperature", row) or 1.0
        return np.asarray(np.exp((finite(row) - finite(row)[0]) / scale))

    def temperature(pick: Chooser, row: int, shared: bool) -> float:
        served = [finite(r) for r in (range(rows) if shared else [row])]
        coolest = 0.0
        if domain["spread"] == "no-underflow":
            coolest = max((values[0] - values[-1] for values in served), default=0) / MAX_SPREAD
        if domain["temperature"] == "any" and pick(range(8)) == 7 and coolest <= 1:
            return 0.0
        sizes = [np.abs(values) for values in served]
        largest = max((size[size <= MAX_SCALED].max(initial=0) for size in sizes), default=0)
        return exact(max(pick(_TEMPERATURES), largest / MAX_SCALED * 1.001, coolest * 1.001))

    def top_k(pick: Chooser, row: int, shared: bool) -> int:
        if pick(range(5)) == 4:
            return pick((width, 0, -1, width + 1, 0, 1 << 30))
        return _depth(pick, max(1, min(width - 1, len(finite(row)) + 1)))

    def top_p(pick: Chooser, row: int, shared: bool) -> float:
        if pick(range(5)) < 2:
            return exact(pick(_TOP_PS))
        k = at("top_k", row)
        mass = np.cumsum(weights(row)[: k if k and k > 0 and pick((True, True, False)) else None])
        share = mass[_depth(pick, max(1, len(mass) - 1)) - 1] / mass[-1]
        return exact(min(1.0, max(1e-6, share + pick(_NUDGES))))

    def min_p(pick: Chooser, row: int, shared: bool) -> float:
        if pick(range(5)) < 2:
            return exact(pick(_MIN_PS))
        weight = weights(row)[_depth(pick, len(finite(row))) - 1]
        return exact(min(1.0, max(1e-30, weight * (1 + pick(_NUDGES)))))

    on = choose(_FILTER_SETS)
    wanted = {"temperature": True, "top_k": "k" in on, "top_p": "p" in on, "min_p": "m" in on}
    if not any(wanted[name] for name in keywords & {"top_k", "top_p", "min_p"}) and on:
        wanted = dict.fromkeys(wanted, True)
    forms = ("scalar", "scalar", "per-row", "per-row", "per-row", "one")
    makers: dict[str, Callable[[Chooser, int, bool], Any]]
    makers = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    for name, make in makers.items():
        if name in keywords and wanted[name]:
            form = choose(forms) if domain["params"] == "any" else domain["params"]
            if form == "per-row":
                drawn[name] = per_row(choose, rows, functools.partial(make, shared=False))  # type: ignore[call-arg]
            else:
                value = make(choose, choose(range(rows or 1)), True)
                drawn[name] = value if form == "scalar" else (value,)
    if isinstance(drawn["top_k"], tuple):
        drawn["top_k_dtype"] = choose(("int64", "int32"))
    return drawn


def draw_case(
    draw: st.DrawFn,
    size: Size,
    domain: Mapping[str, str],
    keywords: frozenset[str],
    nightly: bool,
    multiple_of: int = 1,
) -> KeepMaskCase:
    logits = draw_logits(draw, size, domain, nightly, multiple_of)
    drawn = KeepMaskCase(logits, **_parameters(chooser(draw), logits, domain, keywords))
    case = within(drawn, domain, keywords)
    if case is None:  # With no temperature to raise, a row may be too spread out.
        assert domain["spread"] != "any", f"drew a case outside its domain: {drawn}"
        reject()
    return case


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
    return st.composite(draw_case)(size, complete(KEEP_MASK, domain), frozenset(keywords), nightly)
