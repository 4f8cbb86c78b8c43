"""Fixed bitmask-apply cases, past the sizes at which real kernels change path or break."""

import dataclasses
from collections.abc import Iterator

from maskcheck.cases.bitmask import BitmaskApplyCase, BitRecipe, BitRow, words_for
from maskcheck.cases.logits import Dtype, Logits, Recipe
from maskcheck.kit import Scope
from maskcheck.strategies.logits import FAR_LAYOUTS

_LOGIT_ROWS = tuple(Recipe("gaussian", seed, 3.0) for seed in range(3))
_BIT_ROWS = (BitRecipe("random", 1), BitRecipe("random", 2), BitRecipe("blocks", 3))


def aimed_cases(scope: Scope) -> Iterator[BitmaskApplyCase]:
    """The cheapest come first. The runner restates each within the target's domain, or drops it."""
    yield from _words_that_cancel()
    if scope.domain["layout"] == "any":
        yield from _far_apart()
    # More rows than a chunk or, under nightly, than the second dimension of a CUDA grid.
    for rows in (2049, 65_536) if scope.profile == "nightly" else (2049,):
        tall = _batch(rows, 33)
        yield tall
        yield dataclasses.replace(tall, indices=(*range(rows - 1, 1, -2), 1))
    # The last token of the widest vocabulary is all that differs from a full or an empty row.
    widest = _batch(2, 262_208)
    lone_bits = tuple(BitRecipe(fill, flipped=(262_207,)) for fill in ("ones", "zeros"))
    yield dataclasses.replace(widest, bitmask=lone_bits)
    yield _batch(257, 2049, "float16")
    yield _batch(65, 32_769, "bfloat16")
    if scope.profile == "nightly":
        yield _batch(129, 151_936)


def _batch(rows: int, width: int, dtype: Dtype = "float32") -> BitmaskApplyCase:
    logits = Logits(width, tuple(_LOGIT_ROWS[row % 3] for row in range(rows)), dtype)
    bitmask = tuple(_BIT_ROWS[row % 3] for row in range(rows))
    return BitmaskApplyCase(logits, words_for(width), bitmask)


def _words_that_cancel() -> Iterator[BitmaskApplyCase]:
    """Rows that a shortcut takes for full or for empty, by their sum, their XOR or their sign."""
    sign = -(2**31)
    rows: tuple[BitRow, ...] = ((-2, 0), (1, -1), (5, 5), (sign, sign), (-1, -2), (-1, ~sign))
    for row in rows:
        yield dataclasses.replace(_batch(1, 64), bitmask=(row,))


def _far_apart() -> Iterator[BitmaskApplyCase]:
    """Rows of either tensor whose offsets do not fit in 32 bits."""
    for rows, stride in FAR_LAYOUTS:
        near = _batch(rows, 2, "float16")
        near = dataclasses.replace(near, bitmask=((1,), (2,), (2,), (1,), (2,))[:rows])
        yield dataclasses.replace(near, logits=dataclasses.replace(near.logits, gap=stride - 2))
        yield dataclasses.replace(near, bitmask_gap=stride - 1)
