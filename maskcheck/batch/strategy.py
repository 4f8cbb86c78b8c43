"""Rows of logits. Random floats never tie and never crowd together, so that is planted."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

from hypothesis import reject
from hypothesis import strategies as st

from maskcheck.batch.axes import ARRAYS, DTYPE, LAYOUT, ROWS, VALUES, WIDTHS
from maskcheck.batch.choices import BYTES, Chooser, apart, chooser, per_row
from maskcheck.batch.logits import REAL_VOCABULARIES, Logits, Recipe, Row
from maskcheck.batch.numbers import LARGEST, exact, rounded
from maskcheck.model.contract import Stage
from maskcheck.model.scope import Scope

Case = TypeVar("Case")
Name = TypeVar("Name", bound=str)
Size = Literal["small", "medium", "tall", "wide", "long-tail"]
SHARES: Mapping[Size, float] = {
    "small": 0.865,
    "medium": 0.11,
    "tall": 0.012,
    "wide": 0.009,
    "long-tail": 0.004,
}
"""Each size's usual part of a search."""

# Sizes on both sides of those at which kernels switch path: words, blocks and batch thresholds.
_EDGES = (
    *(17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257),
    *(513, 1000, 1023, 1025, 2049, 4096, 4097, 8193),
)
_ROWS_AND_WIDTHS: Mapping[Size, tuple[Sequence[int], Sequence[int]]] = {
    "small": ((1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 1, 0), (2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 1)),
    "medium": ((1, 2, 3, 7, 8, 9, 16, 17, 32, 33, 63, 64, 65, 127, 128), _EDGES),
    "tall": ((129, 130, 200, 256, 257, 513), (3, 5, 8, 33, 65)),
    "wide": ((1, 1, 2, 8), REAL_VOCABULARIES),
    "long-tail": ((1,), REAL_VOCABULARIES[::-1]),
}
# For a library that compiles each operation for each shape.
_FEW_ROWS_AND_WIDTHS: Mapping[Size, tuple[Sequence[int], Sequence[int]]] = {
    "small": ((1, 1, 1, 3, 3, 3, 3, 0), (4, 12)),
    "medium": ((8,), (1025,)),
    "tall": ((130,), (33,)),
    "wide": ((2,), (151_936,)),
    "long-tail": ((1,), (151_936,)),
}
_MOST_CELLS = {"medium": 10_000, "wide": 310_000}
_NIGHTLY_CELLS_FACTOR = 4
_WIDEST_SMALL_ROW = 12
_ULP = {"float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7}


def cases_from(
    draw_case: Callable[[Chooser, Name, Scope], Case | None], size: Name, scope: Scope
) -> st.SearchStrategy[Case]:
    """The strategy of a function that makes its choices through a `Chooser`."""

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        case = draw_case(chooser(draw), size, scope)
        return reject() if case is None else case

    return cases()


def stages_of(
    draw_case: Callable[[Chooser, Name, Scope], Case | None], shares: Mapping[Name, float]
) -> Callable[[Scope], list[Stage[Case]]]:
    """`Cases.stages`, with a stage for each size. `draw_case` may give None to try again."""
    return lambda scope: [
        Stage(size, cases_from(draw_case, size, scope), share) for size, share in shares.items()
    ]


def token_near_an_edge(choose: Chooser, width: int) -> int:
    """A token, often the first or last of the row, of a word, of a block or of a shard."""
    last_block = 1 << (width - 1).bit_length() >> 1  # The largest power of two inside the row.
    edges = (0, width - 1, width // 2, (width - 1) // 2, 31, 32, last_block, last_block - 1)
    token = choose((*edges, None, None, None))
    if token is None or not 0 <= token < width:
        return random.Random(choose(BYTES)).randrange(width)
    return token


def rows_and_width(choose: Chooser, size: Size, scope: Scope) -> tuple[int, int]:
    keeps_to_few = ARRAYS.compiles_each_shape(scope) and not scope.is_nightly
    heights, widths = (_FEW_ROWS_AND_WIDTHS if keeps_to_few else _ROWS_AND_WIDTHS)[size]
    if WIDTHS.are_few(scope):
        _, widths = _FEW_ROWS_AND_WIDTHS[size]
    rows, width = ROWS.draw(choose, scope, heights), choose(widths)
    if size in _MOST_CELLS:
        most_cells = _MOST_CELLS[size] * (_NIGHTLY_CELLS_FACTOR if scope.is_nightly else 1)
        rows = min(rows, max(1, most_cells // width))
    return rows, width


def repeating(rows: int, width: int) -> list[int]:
    """For each row of a batch, the distinct row that it repeats.

    A large batch repeats a few rows, so that each is made and judged once. Their number is odd, so
    a row differs from every row that is a power of two away, where a wrong index tends to land.
    """
    distinct = 7 if width < 1000 else 3
    return [row % distinct for row in range(rows)]


def _styled(choose: Chooser, codes: Sequence[int], dtype: str) -> list[float]:
    """A logit for each byte in `codes`, in one of several styles."""
    style = choose(("spread",) * 3 + ("tied", "tied", "shares", "peaked", "close", "far", "faint"))
    if style == "spread":
        top, steps_per_unit = choose((0, 0, 3)), choose((64, 32, 256))
        return [top - code / steps_per_unit for code in codes]
    if style == "tied":
        top, levels, step = choose((0, 2)), choose((2, 3, 4, 1)), choose((1, 0.5, 0.3))
        # The two zeros tie, though their bits differ.
        return [top - code % levels * step or (-0.0 if code > 191 else 0.0) for code in codes]
    if style == "shares":  # Probabilities in small whole ratios, so prefix sums are round.
        return [math.log(1 + code % 4) for code in codes]
    if style == "peaked":
        top, step = choose((0, 20)), choose((4, 10, 30))
        return [top - code % 8 * step for code in codes]
    if style == "close":  # Neighbouring floats, which scaling can merge, over a few lower ones.
        base = choose((2.0, 1.0, -16.0)) * choose((1, 1.5))
        step = 2.0 ** math.floor(math.log2(abs(base))) * _ULP[dtype] * choose((1, 1, 64))
        return [base + code % 6 * step - (1 if code > 200 else 0) for code in codes]
    if style == "far":  # exp() overflows or underflows unless the maximum is taken off.
        top = choose((100, -110, 1000, -5000))
        return [top - code / 32 for code in codes]
    step = choose((1e-6, 1e-4, 1e-3))  # Faint enough for the lowest temperatures.
    return [(code - 128) * step for code in codes]


def _small_row(choose: Chooser, width: int, dtype: str, extreme: bool) -> Row:
    # A narrower row makes the same choices, so that shrinking its width only cuts it short.
    choose = apart(choose, _WIDEST_SMALL_ROW + 7)
    codes = [choose(BYTES) for _ in range(max(width, _WIDEST_SMALL_ROW))][:width]
    values = _styled(choose, codes, dtype)
    fillers = [None] * 5 + [-math.inf] * 2
    if extreme:
        fillers += [-LARGEST[dtype], -LARGEST[dtype], LARGEST[dtype]]
    filler = choose(fillers)
    if filler is not None:
        period, spared = choose((2, 4)), choose(range(width))
        for token, code in enumerate(codes):
            if code // 8 % period == 1 and token != spared:
                values[token] = filler
    return tuple(rounded(values, dtype).tolist())


def _recipe(choose: Chooser, width: int, dtype: str, size: Size, extreme: bool) -> Recipe:
    def planted(*logits: float) -> tuple[tuple[int, float], ...]:
        return tuple((token_near_an_edge(choose, width), exact(x, dtype)) for x in logits)

    styles = ("gaussian", "peaked", "few", "tied", "zipf", "flat", "uniform", "long-tail", "ramp")
    style = "long-tail" if size == "long-tail" else choose(styles)
    seed = choose(BYTES)
    if style == "long-tail":  # One token over a tail whose terms a float32 sum rounds badly.
        tail = choose((-16.65, -9.25, -16.6, -12.0, -17.3, -15.5, -math.log(width)))
        return Recipe(choose(("flat", "flat", "uniform")), seed, 0.01, tail, planted(0))
    if style == "few":  # What a grammar leaves.
        logits = (0, -1, choose((-2, -1, 0.5)), -3.5, 1)
        few = planted(*logits[: choose((2, 3, 5, 1))])
        if extreme and choose((False, True)):
            return Recipe("flat", 0, 0, -LARGEST[dtype], few)
        return Recipe("empty", planted=few)
    if style == "ramp":  # In order, so that the best tokens are all in one block or shard.
        return Recipe("ramp", 0, choose((8.0, -8.0, 0.16, -0.16)) / width, choose((1.0, -4.0)))
    if style == "peaked":
        logits_on_top = (14, choose((13, 14, 12.5)), 12, 12)
        return Recipe("gaussian", seed, 2.0, 0.0, planted(*logits_on_top[: choose((1, 2, 4))]))
    scale = choose((1.0, 1.5, 2.0) if style == "zipf" else (3.0, 1.0, 0.1, 8.0))
    return Recipe(style, seed, scale, choose((0.0, 0.0, 10.0, -40.0)))  # type: ignore[arg-type]


def distinct_logits(
    choose: Chooser, size: Size, scope: Scope, multiple_of: int = 1
) -> tuple[Logits, list[int]]:
    """The distinct rows of a batch, and for each row of the batch, which of them it is.

    Each row has a finite value, and the rest are finite or -inf.
    """
    extreme = VALUES.are_extreme(scope)
    rows, width = rows_and_width(choose, size, scope)
    width += -width % multiple_of
    gap, dtype = LAYOUT.draw(choose, scope), DTYPE.draw(choose, scope)
    order = repeating(rows, width)
    if size == "small":
        made = tuple(_small_row(choose, width, dtype, extreme) for _ in order)
    else:
        distinct = len(set(order))
        made = per_row(choose, distinct, lambda pick, _: _recipe(pick, width, dtype, size, extreme))
    return Logits(width, made, dtype, gap), order


def draw_logits(choose: Chooser, size: Size, scope: Scope) -> Logits:
    """A batch within the scope's dtypes, layout, rows and values."""
    distinct, order = distinct_logits(choose, size, scope)
    return distinct.with_rows(order)
