"""Strings in the formats of JSON Schema. A length beside a format is tested only by one of these,
since a target may stop any other for its format alone."""

import itertools
import math
import re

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
_OF_NO_FORMAT = "not valid"
_NEAR_MISSES = {
    "date": ("2024-13-15", "2024-02-30"),
    "time": ("25:30:45Z", "12:30:45"),
    "date-time": ("2024-02-30T12:30:45Z", "2024-01-15T25:30:45Z", "2024-01-15T12:30:45"),
    "duration": ("P1X",),
    "email": ("ann@", "ann.example.com"),
    "hostname": ("-example.com", "example..com"),
    "ipv4": ("192.0.2.256",),
    "ipv6": ("2001:db8::1::2",),
    "uri": ("example.com/a", "https://example.com/a b"),
    "uuid": ("123e4567-e89b-42d3-a456-42661417400",),
    # "not valid" is a fine regular expression.
    "regex": ("not valid(",),
}
_ANY_MISFIT = re.compile(
    "|".join(map(re.escape, itertools.chain([_OF_NO_FORMAT], *_NEAR_MISSES.values()))).encode()
)

# What comes before, what is repeated, and what comes after.
_URI, _RELATIVE = ("http://a.co/", "a", ""), ("/", "a", "")
_HOST, _EMAIL = ("a", ".a", ".co"), ("a@a", ".a", ".co")
_GROWING = {
    "time": ("12:30:45.", "1", "Z"),
    "date-time": ("2024-01-15T12:30:45.", "1", "Z"),
    "duration": ("P1", "1", "D"),
    **dict.fromkeys(("email", "idn-email"), _EMAIL),
    **dict.fromkeys(("hostname", "idn-hostname"), _HOST),
    **dict.fromkeys(("uri", "iri", "url"), _URI),
    **dict.fromkeys(("uri-reference", "iri-reference", "uri-template", "json-pointer"), _RELATIVE),
    "relative-json-pointer": ("0/", "a", ""),
}
_SHORTEST_AND_LONGEST = {
    "ipv4": ("1.1.1.1", "255.255.255.255"),
    "ipv6": ("::", ":".join(["ffff"] * 8)),
    "uri": ("a:b",),
}
_LENGTHS = {"date": (10, 10), "uuid": (36, 36), "ipv4": (7, 15), "ipv6": (2, 45)}


def misfits(name: str) -> tuple[str, ...]:
    """Strings that are not in the format. No other string is ever held against one."""
    near = _NEAR_MISSES.get(name, ())
    return near if name == "regex" else (_OF_NO_FORMAT, *near)


def may_hold_a_misfit(text: bytes) -> bool:
    return _ANY_MISFIT.search(text) is not None


def of_length(name: str, length: int) -> list[str]:
    """Strings in the format that are as near to `length` as it lets them be, from either side."""
    found = list(_SHORTEST_AND_LONGEST.get(name, ()))
    if name in _GROWING:
        head, filler, tail = _GROWING[name]
        times = max(0, length - len(head) - len(tail)) / len(filler)
        found += [head + filler * count + tail for count in (math.floor(times), math.ceil(times))]
    return found


def lengths(name: str) -> tuple[float, float]:
    """The shortest and the longest that a string in the format can be."""
    return _LENGTHS.get(name, (0, math.inf))
