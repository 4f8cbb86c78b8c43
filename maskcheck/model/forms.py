"""The form in which a target takes its input and gives its answer. See docs/reference/forms.md.

A form is a domain key whose default is `AUTO`. It is settled once, before any case is judged, and
then holds for every case.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from maskcheck.model.scope import Scope

AUTO = "auto"
"""Where this remains, no form was recognised, and the contract's usual one is expected."""

Ask = Callable[[Any, Scope], Any]
"""Gives the outcome of a case under a scope, or None if the call did not return."""


@dataclass(frozen=True)
class Recognised:
    domain: Mapping[str, str] = field(default_factory=dict)
    """The values found, and those that follow from them."""
    sentences: tuple[str, ...] = ()
    """What the user is told: one for each form that is not the usual one."""
    doubt: "Doubt | None" = None


@dataclass(frozen=True)
class Doubt:
    """The target fails as it is called, and is right in another form. Only its author knows
    whether that is a bug, so the form is hinted at and never assumed."""

    key: str
    value: str
    sentence: str
    case: Any
    """One that it fails. A search would only find the same cause under every property."""
