"""The two ways a check ends other than in a pass."""

from collections.abc import Iterable


class CannotCheck(Exception):
    """Nothing was learned about the target. The message says why; the CLI exits with 2."""


class Violation(AssertionError):
    """The target broke its contract. The message holds each finding."""


def unknown(what: str, name: object, choices: Iterable[str]) -> CannotCheck:
    """The error for a name that is not among `choices`."""
    listed = ", ".join(choices)
    return CannotCheck(
        f"unknown {what} {name!r}; " + (f"choose from: {listed}" if listed else "there are none")
    )
