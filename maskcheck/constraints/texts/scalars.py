"""Numbers and strings at the bounds of a schema, on both sides of each."""

import itertools
import math
import string
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

from maskcheck.constraints import formats
from maskcheck.constraints.validator import patterns
from maskcheck.oracle.json_schema import BOUNDS, Node, every
from maskcheck.oracle.json_text import Raw, is_number, plain_number, spell

_LARGEST = 10**24
_LONGEST_WIDE = 2000
_DIGITS = 1000
"""Enough for exact sums of any two numbers that a schema may hold."""
_CHARACTERS = ("é", "😀", "\n", '"', "\\", " ")
# Control characters, bad escapes, a surrogate, an overlong form, half a character, valid escapes.
_RAW_CHARACTERS = (
    *(b"\t", b"\x03", b"\\x", b"\\", b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xc3"),
    *(b"\\u0061", b"\\/"),
)
HALF = plain_number(Decimal("0.5"))
ODD_NUMBERS = tuple(map(Raw, (b"01", b"1.", b"-", b"+1", b"NaN", b"-0", b"1e+2", b"1e-2", b"1.0")))


def numbers(reading: Sequence[Node]) -> list[Any]:
    with localcontext() as context:
        context.prec = _DIGITS
        return list(dict.fromkeys(map(plain_number, _numbers(reading))))


def _numbers(reading: Sequence[Node]) -> Iterator[Any]:
    bounds = [Decimal(b) for word in BOUNDS for b in every(reading, word) if is_number(b)]
    # Engines rightly limit a number's digits, so only the far side of a huge bound is tried.
    huge = [bound for bound in bounds if abs(bound) >= _LARGEST]
    bounds = [bound for bound in bounds if abs(bound) < _LARGEST]
    yield from (0, 1, -1, HALF, 12)
    for bound in bounds:
        yield from _around(bound)
    if len(bounds) > 1:
        middle = (min(bounds) + max(bounds)) / 2
        yield from (middle, int(middle))
    for step in map(Decimal, every(reading, "multipleOf")):
        for near in bounds or [Decimal(0)]:
            yield from _around_multiples(step, near)
    yield from (bound * 10 for bound in huge)


def _around_multiples(step: Decimal, near: Decimal) -> Iterator[Any]:
    whole_step = Fraction(step).numerator  # The least multiple that is an integer.
    for size in (step, whole_step):
        times = math.floor(near / size)
        yield from (size * (times + offset) for offset in (0, 1, -1, 2))
    multiple = step * math.floor(near / step)
    for miss in (step / 2, step / 10, 1, 1 + step / 2):
        yield from (multiple + miss, multiple - miss)


def _around(bound: Decimal) -> Iterator[Any]:
    places = max(0, -int(bound.normalize().as_tuple().exponent))
    yield from (bound, bound + 1, bound - 1, bound * 10, int(bound / 10))
    # A step finer than the bound's last digit, and the bound with its last digits cut off.
    for digits in {places + 1, places, max(0, places - 1), 0}:
        step = Decimal(10) ** -digits
        cut = math.floor(bound / step) * step
        yield from (cut, cut + step, cut - step)


def strings(reading: Sequence[Node], longest: int) -> list[str]:
    """A bound on the length is passed over if it is `longest` or more."""
    least = min(int(max(every(reading, "minLength"), default=0)), longest)
    limits = [int(limit) for limit in every(reading, "maxLength") if limit < longest]
    named = every(reading, "format")
    matching = [text for pattern in every(reading, "pattern") for text in patterns.samples(pattern)]
    matching += [formats.FORMATS[name] for name in named if name in formats.FORMATS]
    matching += _matching_at(reading, least, limits)
    seed = max(matching[:2], key=len, default="") or "a"

    def of_length(length: int) -> str:
        return (seed + seed[-1] * length)[:length]

    usual = seed if len(seed) >= least else of_length(least)
    lengths = [least, max(0, least - 1), *limits, *(limit + 1 for limit in limits)]
    found = [*matching, usual, *map(of_length, lengths), "b" + usual[1:], usual + "b"]
    found += [usual[:-1] + character for character in _CHARACTERS]
    # An engine that counts bytes, or UTF-16 units, goes wrong on these.
    short = [length for length in (least - 1, *limits) if 0 < length < _LONGEST_WIDE]
    found += [wide * length for wide in "é😀" for length in short]
    if matching:
        found += [matching[0][:-1], usual + usual[-1], "!" + usual, usual + "!"]
    found += [text for name in named for text in formats.misfits(name)]
    return list(dict.fromkeys(found))


def _matching_at(reading: Sequence[Node], least: int, limits: list[int]) -> Iterator[str]:
    """Strings in the format, or of the pattern, on both sides of each bound on the length."""
    # A pattern may allow only every second or third length.
    lengths = [limit + more for limit in limits for more in (0, 1, 2, 3)]
    lengths += [least, least + 1, least - 1] if least else []
    for name in every(reading, "format"):
        for length in lengths or ([] if name in formats.FORMATS else [0]):
            yield from formats.of_length(name, length)
    for pattern in every(reading, "pattern"):
        yield from (patterns.of_length(pattern, length) for length in lengths)


def others_like(value: Any, reading: Sequence[Node], count: int) -> Iterator[Any]:
    """Many values that differ from each other, of which some satisfy what `value` does."""
    if isinstance(value, str):
        for alphabet in (string.ascii_lowercase, string.digits, string.ascii_uppercase):
            for width in (1, 2, 3, 4):
                for letters in itertools.islice(itertools.product(alphabet, repeat=width), count):
                    yield value[:-width] + "".join(letters)
    elif is_number(value):
        steps = every(reading, "multipleOf") or [1, Decimal("0.001")]
        for step, times in itertools.product(steps, range(1, count + 1)):
            yield from (plain_number(value + step * times), plain_number(value - step * times))


def odd_strings(text: str) -> list[Raw]:
    """`text` with its last character replaced by one that is written in an odd or a wrong way."""
    head = spell(text[:-1])[:-1]
    return [Raw(head + character + b'"') for character in _RAW_CHARACTERS]


def escaped(text: str) -> Raw:
    """The same string, with its first character written as an escape."""
    units = text[:1].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return Raw(b'"' + "".join(rf"\u{unit}" for unit in units).encode() + spell(text[1:])[1:])


def near_misses(value: Any) -> list[Any]:
    """Of a constant. Some are what its text would match if it were taken for a pattern."""
    if isinstance(value, str):
        blurred = "".join(char if char.isalnum() else "x" for char in value)
        return [value + "x", value[:-1], blurred, escaped(value), Raw(b'"' + _bytes(value) + b'"')]
    if is_number(value) and abs(value) < _LARGEST:
        return [value + 1, plain_number(value * 10)]
    return [not value] if isinstance(value, bool) else []


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
