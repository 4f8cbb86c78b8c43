"""Bitmask cases: partial last words, sign bits, tail bits, and widths that disagree."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hypothesis import strategies as st

from maskcheck.cases.bitmask import (
    BitmaskApplyCase,
    BitmaskValidCase,
    BitRecipe,
    expand,
    words_for,
)
from maskcheck.cases.logits import LARGEST, REAL_VOCABULARIES, Logits, Recipe
from maskcheck.strategies.domains import BITMASK_APPLY, complete
from maskcheck.strategies.logits import (
    Chooser,
    Size,
    chooser,
    layout,
    per_row,
    shape,
    token_near_an_edge,
)

_VOCABULARIES = {
    "small": (*range(1, 131), *(32, 33, 63, 64, 96, 128) * 8),
    "medium": (255, 256, 257, 1023, 1024, 1025, 2049, 4095, 4096, 4097, 8193),
    "wide": (*REAL_VOCABULARIES, 128_000, 128_001, 128_031),
}


def _draw_valid(draw: st.DrawFn, size: str) -> BitmaskValidCase:
    choose = chooser(draw)
    vocab = choose(_VOCABULARIES[size])
    words = words_for(vocab)
    tail = tuple(range(vocab, 32 * words))
    signs = range(31, vocab, 32) or (0,)
    # A row with many bits set is valid however it is read, so most rows have one bit or none.
    kind = choose(("none", "one", "one", "sign", "last-word", "none", "signs", "many"))
    tokens: dict[str, Callable[[], tuple[int, ...]]] = {
        "one": lambda: (token_near_an_edge(choose, vocab),),
        "sign": lambda: (signs[token_near_an_edge(choose, len(signs))],),
        "signs": lambda: tuple({signs[0], signs[-1]}),
        "last-word": lambda: (choose(range(32 * (words - 1), vocab)),),
    }
    real = tokens.get(kind, tuple)()
    spare = choose(((), tail, tail[:1], tail[-1:]))
    fills: Any = ("random", "ones", "sparse") if kind == "many" else ("zeros",)
    row = BitRecipe(choose(fills), choose(range(256)) if kind == "many" else 0, real + spare)
    return BitmaskValidCase(vocab, tuple(expand(row, words).tolist()) if words <= 8 else row)


def bitmask_valid_cases(size: str = "small") -> st.SearchStrategy[BitmaskValidCase]:
    """Cases for `f(row, vocab_size)`. `size` is "small", "medium" or "wide"."""
    return st.composite(_draw_valid)(size)


def _bit_row(choose: Chooser, width: int) -> BitRecipe:
    fills: Any = ("random", "zeros", "ones", "random", "blocks", "sparse", "ones")
    flipped = tuple(token_near_an_edge(choose, width) for _ in range(choose((0, 1, 2))))
    return BitRecipe(choose(fills), choose(range(256)), flipped)


def _logit_row(choose: Chooser, width: int, dtype: str) -> Recipe:
    # Masking by arithmetic spoils these: -0.0 + 0 loses its sign, and inf - inf is NaN.
    odd = choose(((), (), (-math.inf,), (-0.0,), (math.inf, -LARGEST[dtype], LARGEST[dtype])))
    planted = tuple((token_near_an_edge(choose, width), value) for value in odd)
    return Recipe("gaussian", choose(range(256)), 3.0, 0.0, planted)


def _draw_apply(
    draw: st.DrawFn, size: Size, domain: Mapping[str, str], keywords: frozenset[str], nightly: bool
) -> BitmaskApplyCase:
    choose = chooser(draw)
    rows, width = shape(choose, size, domain, nightly)
    if size == "small":
        width = choose((width, width, 31, 32, 33, 40, 63, 64, 65, 100))
    dtype, gap = layout(choose, domain)
    words = max(1, words_for(width) + choose((0, 0, 0, 0, -1, 1, -2, 3)))
    covered = min(width, 32 * words)

    vocab_size = indices = None
    if "vocab_size" in keywords and choose((False, True)):
        vocab_size = max(1, covered - choose((0, 1, 2, covered % 32, 7, 32, 33, covered // 2)))
    if "indices" in keywords and choose((False, False, True)):
        places = per_row(choose, rows, lambda pick, row: (pick(range(-2, 4)), row))
        indices = tuple(row for place, row in sorted(places) if place >= 0)
    return BitmaskApplyCase(
        Logits(width, per_row(choose, rows, lambda c, _: _logit_row(c, width, dtype)), dtype, gap),
        words,
        per_row(choose, rows, lambda pick, _: _bit_row(pick, covered)),
        vocab_size,
        indices,
        choose((0, 0, 0, 1, 3)) if domain["layout"] == "any" else 0,
    )


def bitmask_apply_cases(
    size: Size = "small",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = ("vocab_size", "indices"),
    nightly: bool = False,
) -> st.SearchStrategy[BitmaskApplyCase]:
    """Cases for `f(logits, bitmask, *, vocab_size, indices)`. Options are as for keep-mask."""
    chosen = complete(BITMASK_APPLY, domain)
    return st.composite(_draw_apply)(size, chosen, frozenset(keywords), nightly)
