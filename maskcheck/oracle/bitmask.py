"""Token bitmasks: token t is bit t % 32 of word t // 32, and 1 allows it."""

from collections.abc import Sequence
from itertools import chain, islice

_CLEARED = [tuple((byte >> bit) & 1 == 0 for bit in range(8)) for byte in range(256)]
"""For each byte, which of its bits are 0. A real vocabulary is too slow to read bit by bit."""


def allowed(words: Sequence[int], token: int) -> bool:
    """Python's shift keeps the sign, so bit 31 of a negative word reads as 1."""
    return (words[token // 32] >> (token % 32)) & 1 == 1


def first_allowed(words: Sequence[int], vocab_size: int) -> int | None:
    """The lowest allowed token. None marks a dead row, whatever the bits from `vocab_size` up."""
    starts = (32 * index for index, word in enumerate(words) if word)
    tokens = (token for start in starts for token in range(start, min(start + 32, vocab_size)))
    return next((token for token in tokens if allowed(words, token)), None)


def forbidden(
    words: Sequence[int], width: int, vocab_size: int | None, uncovered: str
) -> list[bool]:
    """For each of `width` columns of a masked row: whether it must become -inf."""
    judged = min(width, 32 * len(words)) if vocab_size is None else vocab_size
    beyond = vocab_size is None and uncovered == "masked"
    cleared = chain.from_iterable(map(_cleared_bits, words))
    return [*islice(cleared, judged), *[beyond] * (width - judged)]


def _cleared_bits(word: int) -> tuple[bool, ...]:
    """For each bit of a word, from the lowest: whether it is 0."""
    low, second, third, high = (_CLEARED[byte] for byte in word.to_bytes(4, "little", signed=True))
    return low + second + third + high
