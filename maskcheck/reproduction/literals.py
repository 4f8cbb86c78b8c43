"""Writes data as Python source, as short as its repeats allow."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

_WRITTEN_OUT = 8
"""A list of up to this many items is never shortened."""
_SHORTEST_RUN = 6
_LONGEST_PERIOD = 64
_PLAIN = (type(None), bool, int, float, str, bytes)


class TooLong(Exception):
    pass


def is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(is_plain, value))
    if type(value) is dict:
        return all(map(is_plain, value.items()))
    return type(value) in _PLAIN


def source(value: Any, limit: int) -> str:
    """It may use the names `inf` and `nan`. Raises `TooLong` past `limit` characters."""
    text = _source(value, limit)
    if len(text) > limit:
        raise TooLong
    return text


def _source(value: Any, limit: int) -> str:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        return str(value)  # The fewest digits that give the same number in its own dtype.
    if isinstance(value, list | np.ndarray):
        return _sequence(value, lambda item: source(item, limit), limit)
    if isinstance(value, tuple):
        items = ", ".join(source(item, limit) for item in value)
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, dict):
        pairs = (f"{source(key, limit)}: {source(item, limit)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    return repr(value)


def _sequence(items: Any, write: Callable[[Any], str], limit: int) -> str:
    if len(items) <= _WRITTEN_OUT:
        return f"[{', '.join(map(write, items))}]"
    if counting := _as_a_range(items):
        return counting
    labels = _labels(items)
    for period in range(2, min(_LONGEST_PERIOD, len(items) // 3) + 1):
        if len(set(labels[:period])) > 1 and np.array_equal(labels[period:], labels[:-period]):
            times, left = divmod(len(items), period)
            rest = f" + {_sequence(items[:left], write, limit)}" if left else ""
            return f"({_sequence(items[:period], write, limit)}) * {times}{rest}"
    return _in_runs(items, labels, write, limit)


def _as_a_range(items: Any) -> str:
    if isinstance(items, np.ndarray):
        are_whole = items.ndim == 1 and items.dtype.kind == "i"
    else:
        are_whole = all(type(item) is int and abs(item) < 2**62 for item in items)
    if not are_whole or not (step := int(items[1]) - int(items[0])):
        return ""
    if (np.diff(items) != step).any():
        return ""
    return f"list(range({items[0]}, {int(items[-1]) + step}{'' if step == 1 else f', {step}'}))"


def _labels(items: Any) -> Any:
    """A number for each item, the same for items that are written alike. -0.0 is not 0.0."""
    if isinstance(items, np.ndarray) and items.ndim == 1:
        return np.ascontiguousarray(items).view(f"u{items.itemsize}")
    seen: dict[Any, int] = {}
    keys = ((x.shape, x.tobytes()) if isinstance(x, np.ndarray) else repr(x) for x in items)
    return np.array([seen.setdefault(key, len(seen)) for key in keys])


def _in_runs(items: Any, labels: Any, write: Callable[[Any], str], limit: int) -> str:
    starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(items)]
    if len(starts) > limit:
        raise TooLong
    parts: list[str] = []
    runs = itertools.pairwise(starts)
    for is_long, group in itertools.groupby(runs, lambda run: run[1] - run[0] >= _SHORTEST_RUN):
        if is_long:
            parts += [f"[{write(items[start])}] * {end - start}" for start, end in group]
        else:
            written = (write(item) for start, end in group for item in items[start:end])
            parts.append(f"[{', '.join(written)}]")
        if sum(map(len, parts)) > limit:
            raise TooLong
    return " + ".join(parts)
