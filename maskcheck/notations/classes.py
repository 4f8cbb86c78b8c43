"""Sets of characters on which the dialects of regexes differ: JavaScript's, Python's and Rust's."""

from __future__ import annotations

import string
from collections.abc import Iterable
from dataclasses import dataclass

from maskcheck.oracle.characters import code_points
from maskcheck.oracle.ebnf import Chars

Ranges = tuple[tuple[str, str], ...]
_PAST_ASCII = ("\x80", "\U0010ffff")
# Unicode gives these ASCII letters a further case outside ASCII, such as the Kelvin sign.
_FURTHER_CASES = {"i": "\u0130\u0131", "k": "\u212a", "s": "\u017f"}


@dataclass(frozen=True)
class Class:
    sure: Ranges
    """What it matches in every dialect."""
    possible: Ranges
    """All that it may match in some dialect. No dialect matches anything else."""

    @classmethod
    def of(cls, sure: Ranges, disputed: Ranges = ()) -> Class:
        return cls(sure, sure + disputed)

    @classmethod
    def union(cls, parts: list[Class]) -> Class:
        # As in [\s\S], where a dialect puts each disputed character on one side or the other.
        if any(SHORTHANDS[one] in parts and SHORTHANDS[one.upper()] in parts for one in "dws"):
            return ANYTHING
        sure = tuple(pair for part in parts for pair in part.sure)
        return cls(sure, tuple(pair for part in parts for pair in part.possible))

    def complement(self) -> Class:
        return Class(_outside(self.possible), _outside(self.sure))

    def in_either_case(self) -> Class:
        """Some dialects pair only ASCII letters. Others pair every letter that has cases."""
        possible = self.possible + _other_cases(self.possible)
        for letter, others in _FURTHER_CASES.items():
            family = letter + letter.upper() + others
            if any(_holds(possible, char) for char in family):
                possible += each(family)
        if any(high >= _PAST_ASCII[0] for _, high in self.possible):
            possible += (_PAST_ASCII,)
        return Class(self.sure + _other_cases(self.sure), possible)


def each(chars: Iterable[str]) -> Ranges:
    return tuple((char, char) for char in chars)


def _holds(ranges: Ranges, char: str) -> bool:
    return any(low <= char <= high for low, high in ranges)


def _other_cases(ranges: Ranges) -> Ranges:
    return each(char.swapcase() for char in string.ascii_letters if _holds(ranges, char))


def _outside(ranges: Ranges) -> Ranges:
    return tuple((chr(part[0]), chr(part[-1])) for part in code_points(Chars(ranges, True)))


# Each release of Unicode adds digits and letters, so these name only blocks that will have none.
_NO_LETTERS = (
    *(("\x00", "\xa9"), ("\xd7", "\xd7")),  # ASCII is settled apart. Then Latin-1's signs.
    *(("\u2010", "\u2027"), ("\u20a0", "\u20cf")),  # Dashes and quotes; currencies.
    *(("\u2190", "\u245f"), ("\U0001f300", "\U0001faff")),  # Arrows and mathematics; emoji.
)
_NO_DIGITS = (*_NO_LETTERS, ("\x00", "\u065f"), ("\u3000", "\u9fff"))

SHORTHANDS = {
    "d": Class.of((("0", "9"),), _outside(_NO_DIGITS)),
    "w": Class.of((("0", "9"), ("A", "Z"), ("_", "_"), ("a", "z")), _outside(_NO_LETTERS)),
    "s": Class.of(
        each(" \t\n\v\f\r"),
        (
            *(("\x1c", "\x1f"), ("\u2000", "\u200a")),
            *each("\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"),
        ),
    ),
}
SHORTHANDS |= {letter.upper(): chars.complement() for letter, chars in SHORTHANDS.items()}
ANYTHING = Class.of(()).complement()
DOT = Class.of((), each("\n\r\u2028\u2029")).complement()
"""xgrammar's matches every line break, Python's and Rust's all but one, and JavaScript's none."""
