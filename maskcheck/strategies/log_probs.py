"""Drawn cases of log-probs and entropy, whole or sharded."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from maskcheck.cases.log_probs import (
    IGNORED_LABEL,
    MAX_SCALED,
    Keep,
    Sharding,
    SoftmaxCase,
    within,
)
from maskcheck.cases.logits import LARGEST, REAL_VOCABULARIES, Logits, Recipe, Row, exact, rounded
from maskcheck.cases.sharded_keep_mask import Group, members
from maskcheck.strategies.domains import Keys, complete
from maskcheck.strategies.logits import Chooser, chooser, layout, token_near_an_edge

Size = Literal["small", "medium", "tall", "wide"]

KEYWORDS = ("temperature", "keep_mask")
SHARDED_KEYWORDS = ("real_vocab_size", "tp_group", *KEYWORDS)
ENTROPY_DOMAIN: Keys = {
    "dtype": (("all", "float32", "float16", "bfloat16"), "of the logits; several with commas"),
    "shape": (
        ("rows", "sequences", "any"),
        "rows: [rows, vocab]; sequences: [batch, sequence, vocab]; any: both",
    ),
    "layout": (("any", "contiguous"), "any: rows may be strided, and sequences sliced"),
    "offsets": (("any", "32-bit"), "any: strided rows may lie 2**31 elements or more apart"),
    "rows": (("non-empty", "any"), "any: a batch may have no rows"),
    "params": (
        ("any", "scalar", "per-row"),
        "any: the temperature is a Python scalar, or a tensor with a value for each row",
    ),
    "temperature": (("positive", "any"), "any: 0 too, which is greedy"),
    "keep-mask": (("optional", "required"), "optional: keep_mask may be None"),
    "neg-inf": (("any", "none"), "none: no logit is -inf"),
    "values": (("ordinary", "extreme"), "extreme: tokens masked with the dtype's lowest value too"),
    "precision": (("float32", "input"), "input: the target computes in the logits' dtype"),
    "logits": (("unchanged", "overwritten"), "overwritten: the target may write to the logits"),
}
LOG_PROBS_DOMAIN: Keys = {
    **ENTROPY_DOMAIN,
    "tokens": (("kept", "any"), "any: a token may be outside the mask, and then gets -inf"),
    "ignored-labels": (("none", "any"), "any: the label -100 too, which gets 0 and no gradient"),
}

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
_GROUPS: tuple[Group, ...] = (*("default",) * 4, *("world",) * 4, "all-but-first", "odd")
_CLEAR_LEAD = 0.01
"""A greedy row's top token leads by this, so that its limit at temperature 0 is plain."""


def _holes(choose: Chooser, domain: Mapping[str, str], dtype: str) -> float | None:
    """What stands for a masked token in a row's logits, if anything does."""
    fillers: list[float | None] = [None] * 3
    fillers += [-math.inf] if domain["neg-inf"] == "any" else []
    fillers += [-LARGEST[dtype]] if domain["values"] == "extreme" else []
    return choose(fillers)


def _listed_row(choose: Chooser, width: int, dtype: str, hole: float | None) -> Row:
    # Far offsets overflow or underflow exp() unless the maximum is taken off first.
    offset = choose((0, 0, 3, 20, 30, 0, -20, 100, -110, 1000, -5000))
    # Long steps give tokens whose probability is 0 in float32, and whose log-prob is finite.
    step = choose((1 / 64, 1 / 16, 1 / 16, 1 / 256, 0.25, 1.0, 1e-4))
    coarseness = choose((1, 1, 1, 64))  # A coarse row has ties.
    values = [offset - step * (choose(range(256)) // coarseness * coarseness) for _ in range(width)]
    if hole is not None and width > 1:
        spared = choose(range(width))
        values = [hole if i != spared and choose((0, 1)) else v for i, v in enumerate(values)]
    return tuple((rounded(values, dtype) + 0.0).tolist())


def _recipe(choose: Chooser, width: int, dtype: str, hole: float | None) -> Recipe:
    def planted(*logits: float) -> tuple[tuple[int, float], ...]:
        return tuple((token_near_an_edge(choose, width), exact(x, dtype)) for x in logits)

    seed = choose(range(256))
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


def _temperature(choose: Chooser, case: SoftmaxCase, rows: range, greedy_too: bool) -> float:
    """One that suits these rows."""
    array = case.logits.array[rows]
    if greedy_too and choose(range(5)) == 4:
        live = np.where(case.live[rows], array, -np.inf)
        near_the_top = live >= live.max(axis=1, keepdims=True) - _CLEAR_LEAD
        if (near_the_top.sum(axis=1) == 1).all():
            return 0.0
    sizes = np.abs(array)
    coolest = float(sizes[sizes <= MAX_SCALED].max()) / MAX_SCALED
    return exact(max(choose(_TEMPERATURES), 1.001 * coolest))


def _token(choose: Chooser, case: SoftmaxCase, row: int, domain: Mapping[str, str]) -> int:
    logits = case.logits.array[row]
    if domain["ignored-labels"] == "any" and choose(range(4)) == 3:
        return IGNORED_LABEL
    if domain["tokens"] == "any" and not case.live[row].all() and choose(range(3)) == 2:
        outside = np.flatnonzero(~case.live[row])
        return int(outside[token_near_an_edge(choose, len(outside))])
    candidates = np.flatnonzero(case.live[row] & (np.abs(logits) <= MAX_SCALED))
    anywhere = token_near_an_edge(choose, len(candidates))
    likeliest, rarest = logits[candidates].argmax(), logits[candidates].argmin()
    return int(candidates[choose((anywhere, anywhere, likeliest, rarest))])


def _sharding(choose: Chooser, group: Group, logits: Logits, padded: bool) -> Sharding:
    if not padded:
        return Sharding(group=group)
    width = logits.width
    # The last choice leaves at least one rank nothing but padding.
    spare = choose((0, 0, 1, 3, -width % 128 if width > 16 else 2, width))
    poison = choose((0.0, 100.0, math.nan, LARGEST[logits.dtype], math.inf, -math.inf))
    return Sharding(spare, poison, group)


def _batched(choose: Chooser, case: SoftmaxCase, domain: Mapping[str, str]) -> SoftmaxCase:
    if domain["rows"] == "any" and choose(range(16)) == 15:
        case = case.but(repeated_to=0)
    if domain["shape"] == "rows" or (domain["shape"] == "any" and choose((True, False))):
        return case
    sequences = choose([count for count in (1, 2, 3, 4) if case.rows % count == 0])
    return case.but(sequences=sequences, sliced=choose((False, True)))


def draw_case(
    choose: Chooser,
    size: Size,
    with_tokens: bool,
    world_size: int | None,
    domain: Mapping[str, str],
    keywords: frozenset[str],
    nightly: bool = False,
) -> SoftmaxCase:
    distinct, width = choose(_DISTINCT_ROWS[size]), choose(_WIDTHS[size])
    group = choose(_GROUPS) if "tp_group" in keywords else "default"
    if world_size and "real_vocab_size" not in keywords:
        width += -width % len(members(group, world_size))
    dtype, gap = layout(choose, domain)
    make_row = _listed_row if size in ("small", "tall") else _recipe
    rows = [make_row(choose, width, dtype, _holes(choose, domain, dtype)) for _ in range(distinct)]
    heights = _NIGHTLY_TALL_ROWS if nightly and size == "tall" else _ROWS[size]
    case = SoftmaxCase(Logits(width, tuple(rows), dtype, gap), repeated_to=choose(heights))

    if "keep_mask" in keywords and choose((False, True, True)):
        case = case.but(keep=tuple(_keep(choose, row) for row in case.logits.array))
    changes: dict[str, Any] = {}
    if "temperature" in keywords:
        greedy_too = domain["temperature"] == "any"
        if domain["params"] == "scalar" or choose((True, False)):
            changes["temperature"] = _temperature(choose, case, range(distinct), greedy_too)
        else:
            each = (range(row, row + 1) for row in range(distinct))
            changes["temperature"] = tuple(_temperature(choose, case, r, greedy_too) for r in each)
    if with_tokens:
        changes["tokens"] = tuple(_token(choose, case, row, domain) for row in range(distinct))
    if world_size:
        changes["sharding"] = _sharding(choose, group, case.logits, "real_vocab_size" in keywords)

    drawn = _batched(choose, case.but(**changes), domain)
    fitted = within(drawn, domain, keywords)
    assert fitted is not None, f"drew a case outside its domain: {drawn}"
    return fitted


def softmax_cases(
    size: Size = "small",
    *,
    with_tokens: bool = True,
    world_size: int | None = None,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = KEYWORDS,
    nightly: bool = False,
) -> st.SearchStrategy[SoftmaxCase]:
    """Cases for log-probs or, without tokens, for entropy. A world size makes them sharded."""
    options = (with_tokens, world_size, complete(LOG_PROBS_DOMAIN, domain), frozenset(keywords))
    return st.composite(lambda draw: draw_case(chooser(draw), size, *options, nightly))()
