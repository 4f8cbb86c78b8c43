"""The code under test. It stands for an engine, and knows nothing of maskcheck."""

from collections import deque


def by_window(tokens: list[int], stop: list[int]) -> int | None:
    window: deque[int] = deque(maxlen=len(stop))
    for count, token in enumerate(tokens, start=1):
        window.append(token)
        if list(window) == stop:
            return count
    return None


def by_counter(tokens: list[int], stop: list[int]) -> int | None:
    """A planted fault: it forgets that the token which broke one match may start the next."""
    matched = 0
    for count, token in enumerate(tokens, start=1):
        matched = matched + 1 if token == stop[matched] else 0
        if matched == len(stop):
            return count
    return None
