"""Chooses the power of a check from the target's speed. `speculative` uses it too."""

from collections.abc import Callable

from maskcheck.cases import power
from maskcheck.kit import CannotCheck

TIMED_CALLS = 4
"""The fastest of these counts, so neither compiling nor a busy machine hides a quick target."""
_BATCHES = (2, 16, 128, 1024, 8192)
_SLOW_CALL, _DEEP_CASE = 0.05, 4.0
"""Seconds: past the first no larger batch is timed, and the deepest case may take the second."""
_IF_UNKNOWN = "0.08"


def draws_a_second(seconds_for: Callable[[int], float | None]) -> float | None:
    """`seconds_for` times a batch. It gives None, as this does, if the target gave no answer."""
    fastest = None
    for batch in _BATCHES:
        seconds = seconds_for(batch)
        if not seconds:
            break
        fastest = max(fastest or 0, batch / seconds)
        if seconds > _SLOW_CALL:
            break
    return fastest


def affordable_power(rate: float | None) -> str:
    if rate is None:  # The search is about to report why.
        return _IF_UNKNOWN
    affordable = (size for size, draws in power.DRAWS.items() if draws <= rate * _DEEP_CASE)
    return next(affordable, power.NONE)


def too_slow(rate: float | None, what: str) -> CannotCheck:
    coarsest, draws = list(power.DRAWS.items())[-1]
    return CannotCheck(
        f"the target makes only about {rate:.2g} draws a second, too few to test {what}.\n"
        f"Add --domain power={power.NONE} to check the other properties, or wait for "
        f"--domain power={coarsest}, whose largest cases take {draws} draws each."
    )
