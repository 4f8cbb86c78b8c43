"""Tells an exception of the target's from one of maskcheck's own, by the code that it left."""

import sys
import traceback
from typing import Any, TypeVar, cast

from maskcheck.errors import OwnError

T = TypeVar("T")

_SHARED_LIBRARIES = frozenset({"torch", "numpy", *sys.stdlib_module_names})
"""Both sides call these, so their frames say nothing about whose exception it is."""


class _AsTarget:
    def __init__(self, thing: Any) -> None:
        self.__wrapped__ = thing

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.__wrapped__, name)
        return _AsTarget(found) if callable(found) else found


def as_target(thing: T) -> T:
    """The function, or the object, marked so that what its calls raise is the target's doing.

    Compiled code leaves no frame in a traceback, so an adapter marks what it calls of that kind.
    """
    return cast(T, _AsTarget(thing))


def raise_if_ours(error: BaseException) -> None:
    """Raises `OwnError` unless the exception passed through the target's code."""
    frames = traceback.walk_tb(error.__traceback__)
    if not any(_is_the_targets(frame.f_globals.get("__name__", "")) for frame, _ in frames):
        raise OwnError.of(error) from error


def _is_the_targets(module: str) -> bool:
    package, _, inner = module.partition(".")
    if package == "maskcheck":
        return module == __name__ or inner.partition(".")[0] == "fast"
    return package not in _SHARED_LIBRARIES
