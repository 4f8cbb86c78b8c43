"""Choices among options, which Hypothesis generates and shrinks."""

import functools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from hypothesis import strategies as st

T = TypeVar("T")

BYTES = range(256)
"""Options for a seed, or for a small number to make a value from."""
_ROWS_WORTH_SHRINKING = 5


class Chooser(Protocol):
    """Picks one option. Put the simplest first, and repeat an option to make it likelier."""

    def __call__(self, options: Sequence[T], /) -> T: ...


class _FromBytes:
    """A draw costs Hypothesis as much as thirty more bytes in one draw do, so choices are read from
    blocks of bytes. Hypothesis shrinks each byte towards 0, which picks the first option."""

    def __init__(self, draw: st.DrawFn, block_size: int) -> None:
        self.draw = draw
        self._bytes = self._drawn_bytes(_block(block_size))

    def _drawn_bytes(self, block: st.SearchStrategy[bytes]) -> Iterator[int]:
        while True:
            yield from self.draw(block)

    def __call__(self, options: Sequence[T], /) -> T:
        count = len(options)
        number, limit = next(self._bytes), 256
        while limit < count:
            number, limit = number * 256 + next(self._bytes), limit * 256
        return options[number * count // limit]


@functools.cache
def _block(size: int) -> st.SearchStrategy[bytes]:
    return st.binary(min_size=size, max_size=size)


def chooser(draw: st.DrawFn) -> Chooser:
    """Picks through Hypothesis. Make one for each case."""
    return _FromBytes(draw, 32)


def apart(choose: Chooser, choices: int) -> Chooser:
    """A chooser for one part of a case, which makes about this many choices.

    It has bytes of its own, so the part stays as it is when Hypothesis shrinks the rest.
    """
    return _FromBytes(choose.draw, choices) if isinstance(choose, _FromBytes) else choose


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
