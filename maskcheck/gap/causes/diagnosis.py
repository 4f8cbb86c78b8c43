"""The causes that can be told apart, and what is said of one."""

import enum
from dataclasses import dataclass


class Cause(str, enum.Enum):
    ROUNDING = "rounding"
    TEMPERATURE = "temperature"
    TRUNCATION = "truncation"
    SHIFT = "shift"
    ORDER = "order"
    PLACEHOLDER = "placeholder"
    UNEXPLAINED = "unexplained"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    evidence: tuple[str, ...]
    """Whole sentences, each of which was measured on this batch."""
    fix: str
