"""Property-based checks for the code between logits and a token."""

from typing import TYPE_CHECKING, Any

from maskcheck._version import __version__
from maskcheck.errors import CannotCheck, Violation

if TYPE_CHECKING:
    from maskcheck.api import check, parametrize
    from maskcheck.gap.analysis import explain_gap

__all__ = ["CannotCheck", "Violation", "__version__", "check", "explain_gap", "parametrize"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `maskcheck.fast` and the plugin do not pay for the checker.
    if name in ("check", "parametrize"):
        from maskcheck import api

        return getattr(api, name)
    if name == "explain_gap":
        from maskcheck.gap.analysis import explain_gap

        return explain_gap
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
