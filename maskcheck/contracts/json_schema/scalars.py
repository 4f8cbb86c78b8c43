"""Numbers and strings at the bounds of a schema, on both sides of each."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from maskcheck.contracts.json_schema import patterns
from maskcheck.oracle.json_schema import BOUNDS, Node, every
from maskcheck.oracle.json_text import Raw, is_number, plain_number, spell

FORMATS = {
    "date": "2024-01-15",
    "time": "12:30:45Z",
    "date-time": "2024-01-15T12:30:45Z",
    "duration": "P1D",
    "email": "ann@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/a",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
}
"""For each format, a string that no reading of it rejects."""
OF_NO_FORMAT = "not valid"

_LARGEST = 10**24
_LONGEST = 2000
_CHARACTERS = ("é", "😀", "\n", '"', "\\", " ")
# Control characters, bad escapes, a surrogate, half a character, and two valid escapes.
_RAW_CHARACTERS = (b"\t", b"\x03", b"\\x", b"\\", b"\xed\xa0\x80", b"\xc3", b"\\u0061", b"\\/")
ODD_NUMBERS = tuple(map(Raw, (b"01", b"1.", b"-", b"+1", b"NaN", b"-0", b"1e+2", b"1e-2", b"1.0")))


def numbers(reading: Sequence[Node]) -> list[Any]:
    bounds = [Decimal(b) for word in BOUNDS for b in every(reading, word) if is_number(b)]
    bounds = [bound for bound in bounds if abs(bound) < _LARGEST]
    found: list[Any] = [0, 1, -1, Decimal("0.5"), 12]
    for bound in bounds:
        found += _around(bound)
    if len(bounds) > 1:
        middle = (min(bounds) + max(bounds)) / 2
        found += [middle, int(middle)]
    for step in every(reading, "multipleOf"):
        for near in bounds or [Decimal(0)]:
            times = math.floor(near / step)
            found += [step * (times + offset) for offset in (0, 1, -1, 2)]
    return list(dict.fromkeys(map(plain_number, found)))


def _around(bound: Decimal) -> Iterator[Any]:
    places = max(0, -int(bound.normalize().as_tuple().exponent))
    yield from (bound, bound + 1, bound - 1, bound * 10, int(bound / 10))
    # A step finer than the bound's last digit, and the bound with its last digits cut off.
    for digits in {places + 1, places, max(0, places - 1), 0}:
        step = Decimal(10) ** -digits
        cut = math.floor(bound / step) * step
        yield from (cut, cut + step, cut - step)


def strings(reading: Sequence[Node]) -> list[str]:
    least = min(int(max(every(reading, "minLength"), default=0)), _LONGEST)
    limits = [int(limit) for limit in every(reading, "maxLength") if limit < _LONGEST]
    formats = every(reading, "format")
    matching = [text for pattern in every(reading, "pattern") for text in patterns.samples(pattern)]
    matching += [FORMATS[name] for name in formats if name in FORMATS]
    seed = max(matching[:2], key=len, default="") or "a"

    def of_length(length: int) -> str:
        return (seed + seed[-1] * length)[:length]

    usual = seed if len(seed) >= least else of_length(least)
    lengths = [least, max(0, least - 1), *limits, *(limit + 1 for limit in limits)]
    found = [*matching, usual, *map(of_length, lengths), "b" + usual[1:], usual + "b"]
    found += [usual[:-1] + character for character in _CHARACTERS]
    # An engine that counts bytes, or UTF-16 units, goes wrong on these.
    found += [wide * length for wide in "é😀" for length in (least - 1, *limits) if length > 0]
    if matching:
        found += [matching[0][:-1], usual + usual[-1], "!" + usual, usual + "!"]
    if formats:
        found.append(OF_NO_FORMAT)
    return list(dict.fromkeys(found))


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
