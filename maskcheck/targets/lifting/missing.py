"""A global that cannot be lifted, which is never the target's fault."""

import contextlib
from collections.abc import Iterator

from maskcheck.errors import Unavailable, explain

missed_in_calls: list["Missing"] = []
"""The globals that running code asked for in vain, even if it then caught the error."""


class Missing(Unavailable, ImportError):
    """It is an ImportError, so that a file's own fallback for a missing import still runs."""


@contextlib.contextmanager
def missing_is_not_run() -> Iterator[None]:
    """Around a call of a target: a global that could not be lifted is never its fault."""
    missed_in_calls.clear()
    try:
        yield
    finally:
        if missed_in_calls:
            raise Unavailable(f"the lifted target lacks something: {missed_in_calls[0]}") from None


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, Missing) else explain(error)
