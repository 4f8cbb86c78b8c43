"""Fixed bitmask cases, past the sizes at which real kernels change path or break."""

from collections.abc import Iterator

from maskcheck.batch.axes import OFFSETS
from maskcheck.batch.logits import MAX_WIDTH, Logits, Recipe
from maskcheck.batch.numbers import Dtype
from maskcheck.batch.uneven import DISTINCT_ROWS, repeated
from maskcheck.contracts.bitmasks.case import (
    BitmaskApplyCase,
    BitmaskValidCase,
    BitRecipe,
    BitRow,
    words_for,
)
from maskcheck.kit import Scope

_LOGIT_ROWS = tuple(Recipe("gaussian", seed, 3.0) for seed in range(3))
_BIT_ROWS = (BitRecipe("random", 1), BitRecipe("random", 2), BitRecipe("blocks", 3))


def aimed_valid_cases(scope: Scope) -> Iterator[BitmaskValidCase]:
    """A lone token at the edge of a block, and counts that wrap."""
    # Two words that cancel: under XOR, in an int32 sum, and in any sum.
    for words in ((1, 1), (-(2**31), -(2**31)), (1, -1)):
        yield BitmaskValidCase(64, words)
        yield BitmaskValidCase(65, (*words, 0))
    # 2 ** 8 and 2 ** 16 allowed tokens, and as many words that hold one.
    for vocab_size in (2**8, 2**13, 2**16, MAX_WIDTH):
        yield BitmaskValidCase(vocab_size, BitRecipe("ones"))
    for power in range(5, 21):
        block = 2**power
        yield BitmaskValidCase(block + 1, BitRecipe(flipped=(block,)))
        yield BitmaskValidCase(block + 33, BitRecipe(flipped=(block - 1,)))
        yield BitmaskValidCase(block + 1, BitRecipe(flipped=(block + 1,)))  # A tail bit.


def aimed_apply_cases(scope: Scope) -> Iterator[BitmaskApplyCase]:
    """The cheapest come first. The runner restates each within the target's domain, or drops it."""
    yield from _words_that_cancel()
    for rows, stride in OFFSETS.far_layouts(scope):  # The axis itself aims at the logits' offsets.
        yield around(_batch(rows, 2, "float16").logits, scope).but(bitmask_gap=stride - 1)
    # More rows than a chunk or, under nightly, than the second dimension of a CUDA grid.
    for rows in (2049, 65_536) if scope.is_nightly else (2049,):
        tall = _batch(rows, 33)
        yield tall
        yield tall.but(indices=(*range(rows - 1, 1, -2), 1))
    # The last token of the widest vocabulary is all that differs from a full or an empty row.
    widest = _batch(2, 262_208)
    lone_bits = tuple(BitRecipe(fill, flipped=(262_207,)) for fill in ("ones", "zeros"))
    yield widest.but(bitmask=lone_bits)
    yield _batch(257, 2049, "float16")
    yield _batch(65, 32_769, "bfloat16")
    if scope.is_nightly:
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
        yield _batch(1, 64).but(bitmask=(row,))


def around(logits: Logits, scope: Scope) -> BitmaskApplyCase:
    """The case for a batch that an axis aims at. Each row allows one of its first two tokens."""
    words = words_for(logits.width)
    allowed = (0 if row % 3 == 0 else 1 for row in range(len(logits.rows)))
    return BitmaskApplyCase(logits, words, tuple(BitRecipe(flipped=(token,)) for token in allowed))


def uneven(distinct: Logits, rows: int, scope: Scope) -> BitmaskApplyCase:
    """The seventh row allows every token, which is when code skips its work."""
    kinds = [*(BitRecipe("random", seed) for seed in range(DISTINCT_ROWS - 1)), BitRecipe("ones")]
    bitmask = tuple(kinds[row % DISTINCT_ROWS] for row in range(rows))
    return BitmaskApplyCase(repeated(distinct, rows), words_for(distinct.width), bitmask)
