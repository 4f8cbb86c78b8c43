"""Statistical tests for a random target, and the picture of their faults."""

from maskcheck.batch.frequencies import (
    LEVEL,
    MOST_IN_SUBSETS,
    Concordance,
    Frequency,
    FrequencyPicture,
    dependent,
    detectable,
    rejected,
    subsets,
)

__all__ = [
    "LEVEL",
    "MOST_IN_SUBSETS",
    "Concordance",
    "Frequency",
    "FrequencyPicture",
    "dependent",
    "detectable",
    "rejected",
    "subsets",
]
