"""Choices among options, which Hypothesis generates and shrinks."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from hypothesis import strategies as st

T = TypeVar("T")

BYTES = range(256)
"""Options for a seed, or for a small number to make a value from."""
_BLOCK = st.binary(min_size=32, max_size=32)
_ROWS_WORTH_SHRINKING = 5


class Chooser(Protocol):
    """Picks one option. Put the simplest first, and repeat an option to make it likelier."""

    def __call__(self, options: Sequence[T], /) -> T: ...


def chooser(draw: st.DrawFn) -> Chooser:
    """Picks through Hypothesis. Make one for each case.

    A draw costs Hypothesis as much as thirty more bytes in one draw do, so choices are read from
    blocks of bytes. Hypothesis shrinks each byte towards 0, which picks the first option.
    """

    def drawn_bytes() -> Iterator[int]:
        while True:
            yield from draw(_BLOCK)

    stream = drawn_bytes()

    def choose(options: Sequence[T]) -> T:
        number, limit = next(stream), 256
        while limit < len(options):
            number, limit = number * 256 + next(stream), limit * 256
        return options[number * len(options) // limit]

    return choose


def one_in(choose: Chooser, count: int) -> bool:
    """True once in `count` times. It shrinks to False."""
    return choose(range(count)) == count - 1


def several(choose: Chooser, options: Sequence[T], count: int) -> list[T]:
    """`count` options from different places, in any order. It shrinks to the first ones."""
    left = list(options)
    return [left.pop(choose(range(len(left)))) for _ in range(count)]


def per_row(choose: Chooser, rows: int, make: Callable[[Chooser, int], T]) -> tuple[T, ...]:
    """One value for each row. A large batch is drawn from one seed, which is far quicker."""
    if rows > _ROWS_WORTH_SHRINKING:
        choose = random.Random(choose(BYTES)).choice
    return tuple(make(choose, row) for row in range(rows))
