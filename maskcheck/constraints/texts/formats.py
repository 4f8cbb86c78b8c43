"""Strings in the formats of JSON Schema. A length beside a format is tested only by one of these,
since a target may stop any other for its format alone."""

import math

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
