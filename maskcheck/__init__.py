"""Property-based checks for the code between logits and a token."""

from typing import TYPE_CHECKING, Any

from maskcheck._version import __version__
from maskcheck.errors import CannotCheck, Violation

if TYPE_CHECKING:
    from maskcheck.api import check, parametrize

__all__ = ["CannotCheck", "Violation", "__version__", "check", "parametrize"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `maskcheck.fast` and the plugin do not pay for the checker.
    if name in ("check", "parametrize"):
        from maskcheck import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
