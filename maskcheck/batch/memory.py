"""The property that every tensor contract shares: a target writes only where it may."""

from collections.abc import Iterator, Sequence

from maskcheck.model.faults import Fault, Property
from maskcheck.model.impact import CORRUPTION

MEMORY = Property(
    "memory", "Nothing is written outside the tensors that were passed.", impact=CORRUPTION
)
Strays = Sequence[tuple[int, int]]


def stray_writes(strays: Strays, tensor: str, width: int, who: str = "It") -> Iterator[Fault]:
    if strays:
        row, column = strays[0]
        more = f", and to {len(strays) - 1} more places outside" if len(strays) > 1 else ""
        where = f"column {column} of row {row} of the {tensor}, whose last column is {width - 1}"
        yield Fault(MEMORY.name, f"{who} wrote to {where}{more}.", row=row)
