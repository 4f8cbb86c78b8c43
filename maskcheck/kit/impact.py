"""The usual impacts of a fault."""

from maskcheck.model.impact import (
    CORRUPTION,
    CRASH,
    DEAD_REQUEST,
    FORBIDDEN_TOKEN,
    SIDE_EFFECT,
    UNSTABLE,
    VALID_TOKEN_LOST,
    WRONG_ANSWER,
    Impact,
    misplaced_mass,
)

__all__ = [
    "CORRUPTION",
    "CRASH",
    "DEAD_REQUEST",
    "FORBIDDEN_TOKEN",
    "SIDE_EFFECT",
    "UNSTABLE",
    "VALID_TOKEN_LOST",
    "WRONG_ANSWER",
    "Impact",
    "misplaced_mass",
]
