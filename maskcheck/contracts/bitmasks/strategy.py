"""Bitmask cases: partial last words, sign bits, tail bits, and widths that disagree."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from hypothesis import strategies as st

from maskcheck.batch.axes import DTYPE, LAYOUT
from maskcheck.batch.choices import BYTES, Chooser, one_in, per_row
from maskcheck.batch.logits import REAL_VOCABULARIES, Logits, Recipe
from maskcheck.batch.numbers import LARGEST
from maskcheck.batch.strategy import Size, cases_from, repeating, rows_and_width, token_near_an_edge
from maskcheck.contracts.bitmasks.axes import APPLY_AXES, VALID_AXES, WORDS
from maskcheck.contracts.bitmasks.case import (
    WORDS_WRITTEN_OUT,
    BitmaskApplyCase,
    BitmaskValidCase,
    BitRecipe,
    expand,
    words_for,
)
from maskcheck.kit import Scope

VALID_SHARES = {"small": 0.7, "medium": 0.15, "wide": 0.15}
APPLY_SHARES: Mapping[Size, float] = {"small": 0.85, "medium": 0.11, "tall": 0.02, "wide": 0.02}

_VOCABULARIES = {
    "small": (*range(1, 131), *(32, 33, 63, 64, 96, 128) * 8),
    "medium": (255, 256, 257, 1023, 1024, 1025, 2049, 4095, 4096, 4097, 8193, 16_385),
    "wide": (*REAL_VOCABULARIES, 128_000, 128_001, 128_031, 65_537, 262_208),
}


def _few_tokens(choose: Chooser, vocab_size: int) -> tuple[int, ...]:
    """The allowed tokens of a row. One with many is valid however it is read, so few tell more."""
    kind = choose(("none", "one", "one", "sign", "last-word", "none", "twice", "opposite"))
    whole_words = vocab_size // 32
    if kind == "none":
        return ()
    if kind == "last-word":
        return (choose(range(32 * (words_for(vocab_size) - 1), vocab_size)),)
    if kind == "sign" and whole_words:
        return (32 * token_near_an_edge(choose, whole_words) + 31,)
    if kind in ("twice", "opposite") and whole_words > 1:
        # Two words that cancel: equal ones under XOR, two sign bits in an int32 sum, and a word
        # and its negative in any sum.
        other_word, bit = choose((whole_words - 1, 1)), choose((31, 0, 31, 5, 16))
        other_bits = [bit] if kind == "twice" else range(bit, 32)
        return (bit, *(32 * other_word + other for other in other_bits))
    return (token_near_an_edge(choose, vocab_size),)


def draw_valid_case(choose: Chooser, size: str, scope: Scope) -> BitmaskValidCase:
    vocab_size = choose(_VOCABULARIES[size])
    words = words_for(vocab_size)
    tail = tuple(range(vocab_size, 32 * words))
    tail_bits = choose(((), tail, tail[:1], tail[-1:]))
    if one_in(choose, 9):
        row = BitRecipe(choose(("random", "ones", "sparse")), choose(BYTES), tail_bits)
    else:
        row = BitRecipe("zeros", 0, _few_tokens(choose, vocab_size) + tail_bits)
    if words > WORDS_WRITTEN_OUT:
        return BitmaskValidCase(vocab_size, row)
    return BitmaskValidCase(vocab_size, tuple(expand(row, words).tolist()))


def bitmask_valid_cases(size: str = "small") -> st.SearchStrategy[BitmaskValidCase]:
    """Cases for `f(row, vocab_size)`. `size` is "small", "medium" or "wide"."""
    return cases_from(draw_valid_case, size, VALID_AXES.scope(None))


def _bit_row(choose: Chooser, width: int) -> BitRecipe:
    fills: Any = ("random", "zeros", "ones", "random", "blocks", "sparse", "ones")
    flipped = tuple(token_near_an_edge(choose, width) for _ in range(choose((0, 1, 2))))
    return BitRecipe(choose(fills), choose(BYTES), flipped)


def _logit_row(choose: Chooser, width: int, dtype: str) -> Recipe:
    # Masking by arithmetic spoils these: -0.0 + 0 loses its sign, and inf - inf is NaN.
    odd = choose(((), (), (-math.inf,), (-0.0,), (math.inf, -LARGEST[dtype], LARGEST[dtype])))
    planted = tuple((token_near_an_edge(choose, width), value) for value in odd)
    return Recipe("gaussian", choose(BYTES), 3.0, 0.0, planted)


def _some_rows(choose: Chooser, rows: int) -> tuple[int, ...]:
    """About two rows in three, out of order."""
    places = per_row(choose, rows, lambda pick, row: (pick(range(-2, 4)), row))
    return tuple(row for place, row in sorted(places) if place >= 0)


def draw_apply_case(choose: Chooser, size: Size, scope: Scope) -> BitmaskApplyCase:
    rows, width = rows_and_width(choose, size, scope)
    if size == "small":
        width = choose((width, width, 31, 32, 33, 40, 63, 64, 65, 100))
    gap, dtype = LAYOUT.draw(choose, scope), DTYPE.draw(choose, scope)
    bitmask_gap = LAYOUT.draw(choose, scope, gaps=(0, 0, 0, 1, 3))
    spare_words = choose((0, 0, 0, 0, -1, 1, -2, 3))
    words = WORDS.nearest(max(1, words_for(width) + spare_words), width, scope)
    covered = min(width, 32 * words)

    vocab_size = indices = None
    if "vocab_size" in scope.keywords and one_in(choose, 2):
        vocab_size = max(1, covered - choose((0, 1, 2, covered % 32, 7, 32, 33, covered // 2)))
    if "indices" in scope.keywords and one_in(choose, 3):
        indices = _some_rows(choose, rows)

    order = repeating(rows, width)
    distinct = len(set(order))
    logit_rows = per_row(choose, distinct, lambda pick, _: _logit_row(pick, width, dtype))
    bit_rows = per_row(choose, distinct, lambda pick, _: _bit_row(pick, covered))
    logits = Logits(width, tuple(logit_rows[row] for row in order), dtype, gap)
    bitmask = tuple(bit_rows[row] for row in order)
    return BitmaskApplyCase(logits, words, bitmask, vocab_size, indices, bitmask_gap)


def bitmask_apply_cases(
    size: Size = "small",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = ("vocab_size", "indices"),
    nightly: bool = False,
) -> st.SearchStrategy[BitmaskApplyCase]:
    """Cases for `f(logits, bitmask, *, vocab_size, indices)`. Options are as for keep-mask."""
    return cases_from(draw_apply_case, size, APPLY_AXES.scope(domain, keywords, nightly))
