"""Foresees that a large case would outlast the time-out, where a slow target would seem to hang."""

_LARGE = 100
"""A case that costs less is always tried."""
_MOST_EXTRAPOLATED = 20
"""A case says nothing of one that costs this many times more, since a call has a fixed cost too."""


class Pace:
    def __init__(self) -> None:
        self._seconds_by_cost: dict[int, float] = {}

    def note(self, cost: int, seconds: float) -> None:
        self._seconds_by_cost[cost] = seconds

    def would_outlast(self, cost: int, limit: float) -> bool:
        """Whether it would at the pace of some smaller case. One of many rows is the slowest in
        Triton's interpreter, and one of many columns elsewhere."""
        return cost >= _LARGE and any(
            seconds * cost / smaller > limit
            for smaller, seconds in self._seconds_by_cost.items()
            if smaller < cost <= smaller * _MOST_EXTRAPOLATED
        )
