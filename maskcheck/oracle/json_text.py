"""JSON as RFC 8259 has it, with exact numbers, and the usual spelling of a value."""

import itertools
import json
import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

_MOST_DIGITS = 400
_STRING_OR_SEPARATOR = re.compile(rb'"(?:\\.|[^"\\])*"|[,:]', re.DOTALL)


class Undecided(Exception):
    """No verdict can be given on this text, so nothing is held against the target."""


class Number(Decimal):
    """A decimal that a validator's message shows as JSON has it."""

    def __repr__(self) -> str:
        return str(self)


class _WithoutExponent(Number):
    """Decimal would write 0.0000001 as 1E-7."""

    def __str__(self) -> str:
        return format(self, "f")


class Raw(bytes):
    """Text that `spell` writes as it is, in place of a value or a key. It need not be JSON."""


def parse(text: bytes) -> Any:
    """Raises ValueError if `text` is not JSON. Of a repeated key the last counts, as in Python."""
    try:
        return _DECODER.decode(text.decode("utf-8"))
    except RecursionError:
        raise Undecided("it is nested too deeply") from None


def number(digits: str) -> int | Number:
    """Exact arithmetic on 1e999999999 would never end, so such a number is not judged."""
    _, _, exponent = digits.lower().partition("e")
    if len(digits) > _MOST_DIGITS or abs(int(exponent or 0)) > _MOST_DIGITS:
        raise Undecided(f"it has a number of more than {_MOST_DIGITS} digits")
    if exponent:
        return Number(digits)
    return _WithoutExponent(digits) if "." in digits else int(digits)


def not_a_number(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


_DECODER = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=not_a_number)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def spell(value: Any) -> bytes:
    """The usual spelling: no whitespace, and no escape that JSON does not require."""
    if isinstance(value, Raw):
        return bytes(value)
    if isinstance(value, dict):
        return b"{" + b",".join(spell(k) + b":" + spell(item) for k, item in value.items()) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join(map(spell, value)) + b"]"
    if isinstance(value, Decimal) or type(value) is int:
        return str(value).encode()
    # A lone surrogate has no UTF-8, and Python's escape for it is also JSON's.
    return _ENCODER.encode(value).encode("utf-8", "backslashreplace")


def spaced(text: bytes, space: bytes = b" ") -> bytes:
    """The other usual spelling, with a space after each comma and colon."""
    return _STRING_OR_SEPARATOR.sub(lambda m: m[0] + space if len(m[0]) == 1 else m[0], text)


def oddly_spelled_keys(text: bytes) -> set[str]:
    r"""The keys that JSON `text` writes with a needless escape, such as "\u0061" for "a"."""
    return {name for key in keys_in(text) if spell(name := json.loads(key)) != key}


def repeated_keys(text: bytes) -> set[str]:
    """The keys that JSON `text` has more than once, in any spelling and in any of its objects."""
    counts = Counter(json.loads(key) for key in keys_in(text))
    return {name for name, count in counts.items() if count > 1}


def repeats_a_key(text: bytes) -> bool:
    """Whether one object of JSON `text` has a key twice, in any spelling."""
    repeats: list[bool] = []
    json.loads(
        text,
        parse_int=str,
        object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)),
    )
    return any(repeats)


def keys_in(text: bytes) -> list[bytes]:
    """As they are written, with their quotes. `text` need not be whole."""
    found = _STRING_OR_SEPARATOR.findall(text)
    return [string for string, following in itertools.pairwise(found) if following == b":"]


def is_number(value: Any) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def plain_number(value: int | Decimal) -> int | Number:
    """`value` without a fraction of zeros, or zeros at the end of its fraction."""
    if value == int(value):
        return int(value)
    return _WithoutExponent(format(value, "f").rstrip("0"))
