"""A target that is no function: it runs elsewhere, and a contract reaches it at an address."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from maskcheck.model.launch import Launch
from maskcheck.model.scope import Target


@dataclass(frozen=True, kw_only=True)
class Connection:
    target: Target
    """What the contract's `call` is given. That runs in the checking process."""
    where: str
    """How results name the place, such as "http"."""
    keywords: frozenset[str] = frozenset()
    """What it takes, for `Property.needs` and `Scope.keywords`."""
    lines: tuple[str, ...] = ()
    """What was learned of it. They are shown under the verdict."""
    untested: tuple[str, ...] = ()
    """The parts of it that no case will reach, each with the reason."""


Connect = Callable[[str | Launch, Mapping[str, str], float], AbstractContextManager[Connection]]
"""Takes a URL or a program to start, the contract's inputs, and the seconds that a call may take.
Raises `CannotCheck` if the target cannot be reached. On leaving, it stops what it started."""
