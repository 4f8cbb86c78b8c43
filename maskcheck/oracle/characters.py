"""Sets of characters, and the UTF-8 of their members."""

import bisect
import functools
from collections.abc import Iterable

from maskcheck.oracle.ebnf import Chars

CodePoints = tuple[range, ...]
"""Rising, with none empty and no surrogate."""

_END = 0x110000
_SCALARS = (range(0xD800), range(0xE000, _END))
_EASY_TO_READ = (
    *(range(ord(low), ord(high) + 1) for low, high in ("az", "09", "AZ", " ~")),
    range(0xA1, _END),
    range(_END),
)


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def code_points(chars: Chars) -> CodePoints:
    parts = [range(ord(low), ord(high) + 1) for low, high in chars.ranges]
    outside = _gaps(parts)
    inside = outside if chars.negated else _gaps(outside)
    return tuple(
        kept for part in inside for scalars in _SCALARS if (kept := overlap(part, scalars))
    )


def _gaps(parts: Iterable[range]) -> list[range]:
    """The code points that are in none of `parts`."""
    gaps, start = [], 0
    for part in sorted(parts, key=lambda part: part.start):
        gaps.append(range(start, part.start))
        start = max(start, part.stop)
    return [gap for gap in (*gaps, range(start, _END)) if gap]


def typical(codes: CodePoints) -> str:
    """One of the characters, and a letter or a digit if there is one."""
    shared = (overlap(part, easy) for easy in _EASY_TO_READ for part in codes)
    return chr(next(filter(None, shared)).start)


def utf8(code: int) -> bytes:
    return chr(code).encode("utf-8", "surrogatepass")


@functools.lru_cache(maxsize=2**16)
def starting_with(prefix: bytes) -> range:
    """The code points whose UTF-8 starts with `prefix`. UTF-8 keeps their order."""

    def start(code: int) -> bytes:
        return utf8(code)[: len(prefix)]

    every = range(_END)
    return range(
        bisect.bisect_left(every, prefix, key=start), bisect.bisect_right(every, prefix, key=start)
    )
