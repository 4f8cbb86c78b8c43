"""Fixed bitmask-valid cases: a lone token at the edge of a block, and counts that wrap."""

from collections.abc import Iterator

from maskcheck.cases.bitmask import BitmaskValidCase, BitRecipe
from maskcheck.cases.logits import MAX_WIDTH
from maskcheck.kit import Scope


def aimed_cases(scope: Scope) -> Iterator[BitmaskValidCase]:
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
