"""Why a correct target might fail, and the domain key that would then be right for it.

A contract only suggests these. The runner prints one after it has tried it on the target.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from maskcheck.model.faults import Fault

Case = TypeVar("Case")


@dataclass(frozen=True)
class Form(Generic[Case]):
    """A form of input that a target need not support. It is hinted at only for a target that
    handles it in no case at all: one that handles it sometimes has a bug."""

    words: str
    """Completes "It handled no case with"."""
    key: str
    values: tuple[str, ...]
    """The values of the key that leave this form out. The one that keeps the most comes first."""
    present: Callable[[Case], bool]
    """Whether the case has the form, so that the form may be why it fails."""
    telling: Callable[[Case], bool] = lambda case: True
    """Whether such a case cannot pass by luck. A strided batch of one row can."""


@dataclass(frozen=True)
class Allowance(Generic[Case]):
    """A domain value that asks less of the answers. It is hinted at only if every finding goes
    away under such values."""

    words: str
    """Completes "Some findings go away if"."""
    key: str
    value: str
    may_explain: Callable[[Case, Fault], bool]
