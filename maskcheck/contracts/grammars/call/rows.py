"""Rows of allowed tokens, as the two grammar contracts record and explain them."""

from collections.abc import Collection
from typing import Any

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.kit import BitsPicture

_NAMED = 8
_PICTURED = 64


def tokens_of(flags: Any) -> frozenset[int]:
    """The true places of a numpy array."""
    return frozenset(flags.nonzero()[0].tolist())


def listed(tokens: Collection[int]) -> str:
    more = f", and {len(tokens) - _NAMED} more" if len(tokens) > _NAMED else ""
    return f"[{', '.join(map(str, sorted(tokens)[:_NAMED]))}{more}]"


def picture(row: Collection[int], wrong: Collection[int], words: Vocabulary) -> BitsPicture:
    """The stretch of `row` that starts with the word of the first wrong token."""
    first = min(wrong, default=0) // 32 * 32
    shown = range(first, min(first + _PICTURED, words.size))
    bits, marks = (tuple(token in among for token in shown) for among in (row, wrong))
    return BitsPicture(first, bits, marks, words.size)
