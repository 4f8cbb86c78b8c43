"""What a contract tells `maskcheck diff`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from maskcheck.model.faults import Fault

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")

Readings = Mapping[str, Sequence[float]]
"""The amounts that one case gave, by the name of their measure."""


@dataclass(frozen=True)
class DifferenceKind:
    """One reason why two outcomes differ."""

    name: str
    words: str
    """Completes "DIFFER by"."""
    harmless: bool = True
    """A harmless difference fails `maskcheck diff` only under `--exact`."""


@dataclass(frozen=True)
class Measure:
    """One way to say how far apart two outcomes are. `--limit` can bound it."""

    name: str
    words: str
    """What it measures. "{first}" and "{second}" stand for the names of the two targets."""
    scale: Literal["size", "ratio", "share"] = "size"
    """A size is 0 where they agree, and a ratio is 1. Of shares, only the mean is reported."""


@dataclass(frozen=True)
class Comparison(Generic[Case, Outcome]):
    """What `maskcheck diff` says of two outcomes, beyond their faults and conventions."""

    kinds: tuple[DifferenceKind, ...]
    """The gravest first."""
    differ: Callable[[Case, Outcome, Outcome], Fault | None]
    """How two right ones differ, if they do: a fault with no property and one of `kinds`."""
    mass_between: Callable[[Case, Outcome, Outcome], float | None] | None = None
    """For a recorded row: the probability mass on which they differ, or None if they agree."""
    measures: tuple[Measure, ...] = ()
    measure: Callable[[Case, Outcome, Outcome], Readings] = lambda case, first, second: {}
    """For a recorded row, whether or not the outcomes are right."""
