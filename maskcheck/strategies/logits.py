"""Rows of logits. Random floats never tie and never crowd together, so that is planted."""

import functools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeVar

import numpy as np
from hypothesis import strategies as st

from maskcheck.cases.logits import (
    DTYPES,
    LARGEST,
    REAL_VOCABULARIES,
    Dtype,
    Logits,
    Recipe,
    Row,
    exact,
    rounded,
)

T = TypeVar("T")
Size = Literal["small", "medium", "tall", "wide", "long-tail"]

# Sizes on both sides of those at which kernels switch path: words, blocks and batch thresholds.
_EDGES = (17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 257, 1000, 1023, 1025, 4096, 4097, 8193)
_SHAPES: Mapping[Size, tuple[Sequence[int], Sequence[int]]] = {
    "small": ((1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 1, 0), (2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 1)),
    "medium": ((1, 2, 3, 7, 8, 9, 16, 33, 63, 64, 65, 127, 128), _EDGES),
    "tall": ((129, 130, 200, 257), (3, 5, 8, 33, 65)),
    "wide": ((1, 1, 2, 8), REAL_VOCABULARIES),
    "long-tail": ((1,), REAL_VOCABULARIES[::-1]),
}
_MOST_CELLS = {"medium": 10_000, "wide": 310_000}
_ULP = {"float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7}


class Chooser(Protocol):
    def __call__(self, options: Sequence[T], /) -> T: ...


@functools.cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


def chooser(draw: st.DrawFn) -> Chooser:
    """Picks through Hypothesis, which shrinks towards the first option."""
    return lambda options: options[draw(_indices(len(options)))]


def per_row(choose: Chooser, rows: int, make: Callable[[Chooser, int], T]) -> tuple[T, ...]:
    """One value for each row. A large batch is drawn from one seed, which is far quicker."""
    if rows > 5:
        choose = random.Random(choose(range(256))).choice
    return tuple(make(choose, row) for row in range(rows))


def token_near_an_edge(choose: Chooser, width: int) -> int:
    """A token, often the first or last of the row, of a word, of a block or of a shard."""
    block = 1 << (width - 1).bit_length() >> 1
    spots = (0, width - 1, width // 2, (width - 1) // 2, 31, 32, block, block - 1, -1, -1, -1)
    spot = choose(spots)
    return spot if 0 <= spot < width else random.Random(choose(range(256))).randrange(width)


def shape(choose: Chooser, size: Size, domain: Mapping[str, str], nightly: bool) -> tuple[int, int]:
    rows, width = map(choose, _SHAPES[size])
    rows = max(rows, 1) if domain["rows"] == "non-empty" else rows
    most = _MOST_CELLS.get(size, rows * width) * (4 if nightly else 1)
    return min(rows, max(1, most // width)), width


def layout(choose: Chooser, domain: Mapping[str, str]) -> tuple[Dtype, int]:
    """A dtype, and a gap between rows."""
    names = domain["dtype"].split(",")
    dtypes = [dtype for dtype in ("float32", *DTYPES) if dtype in names or "all" in names]
    gap = choose((0, 0, 0, 1, 3, 64)) if domain["layout"] == "any" else 0
    return choose(dtypes), gap


def _small_row(draw: st.DrawFn, width: int, dtype: str, extreme: bool) -> Row:
    choose = chooser(draw)
    codes = np.frombuffer(draw(st.binary(min_size=width, max_size=width)), np.uint8).astype(float)
    style = choose(("spread",) * 3 + ("tied", "tied", "shares", "peaked", "close", "far", "faint"))
    if style == "spread":
        values = codes / -choose((64, 32, 256)) + choose((0, 0, 3))
    elif style == "tied":
        values = -(codes % choose((2, 3, 4, 1))) * choose((1, 0.5, 0.3)) + choose((0, 2))
    elif style == "shares":  # Probabilities in small whole ratios, so prefix sums are round.
        values = np.log(1 + codes % 4)
    elif style == "peaked":
        values = -(codes % 8) * choose((4, 10, 30)) + choose((0, 20))
    elif style == "close":  # Neighbouring floats, which scaling can merge.
        base = choose((2.0, 1.0, -16.0)) * choose((1, 1.5))
        steps = (codes % 6) * 2.0 ** math.floor(math.log2(abs(base))) * _ULP[dtype]
        values = base + steps * choose((1, 1, 64)) - (codes > 200)
    elif style == "far":  # exp() overflows or underflows unless the maximum is taken off.
        values = codes / -32 + choose((100, -110, 1000, -5000))
    else:  # Small enough for the lowest temperatures.
        values = (codes - 128) * choose((1e-6, 1e-4, 1e-3))
    fillers = [None] * 5 + [-math.inf] * 2
    fillers += [-LARGEST[dtype], -LARGEST[dtype], LARGEST[dtype]] if extreme else []
    if (filler := choose(fillers)) is not None:
        holes = codes // 8 % choose((2, 4)) == 1
        holes[choose(range(width))] = False
        values = np.where(holes, filler, values)
    return tuple((rounded(values, dtype) + 0.0).tolist())


def _recipe(choose: Chooser, width: int, dtype: str, size: Size, extreme: bool) -> Recipe:
    def planted(*logits: float) -> tuple[tuple[int, float], ...]:
        return tuple((token_near_an_edge(choose, width), exact(x, dtype)) for x in logits)

    styles = ("gaussian", "peaked", "few", "tied", "zipf", "flat", "uniform", "long-tail")
    style = "long-tail" if size == "long-tail" else choose(styles)
    seed = choose(range(256))
    if style == "long-tail":  # One token over a tail whose terms a float32 sum rounds badly.
        tail = choose((-16.65, -9.25, -16.6, -12.0, -17.3, -15.5, -math.log(width)))
        return Recipe(choose(("flat", "flat", "uniform")), seed, 0.01, tail, planted(0))
    if style == "few":  # What a grammar leaves.
        few = planted(*(0, -1, choose((-2, -1, 0.5)), -3.5, 1)[: choose((2, 3, 5, 1))])
        masked = extreme and choose((False, True))
        return (
            Recipe("flat", 0, 0, -LARGEST[dtype], few) if masked else Recipe("empty", planted=few)
        )
    if style == "peaked":
        top = planted(*(14, choose((13, 14, 12.5)), 12, 12)[: choose((1, 2, 4))])
        return Recipe("gaussian", seed, 2.0, 0.0, top)
    scale = choose((1.0, 1.5, 2.0) if style == "zipf" else (3.0, 1.0, 0.1, 8.0))
    return Recipe(style, seed, scale, choose((0.0, 0.0, 10.0, -40.0)))  # type: ignore[arg-type]


def draw_logits(
    draw: st.DrawFn, size: Size, domain: Mapping[str, Any], nightly: bool, multiple_of: int = 1
) -> Logits:
    """Logits for sampling: each row has a finite value, and the rest are finite or -inf."""
    choose, extreme = chooser(draw), domain["values"] == "extreme"
    rows, width = shape(choose, size, domain, nightly)
    width += -width % multiple_of
    dtype, gap = layout(choose, domain)
    if size == "small":
        made = tuple(_small_row(draw, width, dtype, extreme) for _ in range(rows))
    else:
        made = per_row(choose, rows, lambda pick, _: _recipe(pick, width, dtype, size, extreme))
    return Logits(width, made, dtype, gap)
