"""The picture of a wrong keep mask. mass.html draws it."""

import math
from dataclasses import dataclass
from pathlib import Path

from maskcheck.kit import Picture


@dataclass(frozen=True)
class Bar:
    token: int
    mass: float
    height: float
    """As a part of the tallest."""
    kept: bool
    wrong: bool


@dataclass(frozen=True)
class MassPicture(Picture):
    """The tokens of a row around a cut, most likely first."""

    template = Path(__file__).with_name("mass.html")

    first_rank: int
    tokens: tuple[int, ...]
    mass: tuple[float, ...]
    kept: tuple[bool, ...]
    wrong: tuple[bool, ...]
    cut: tuple[int, int]
    """The fewest and the most tokens that a right answer keeps."""

    def bars(self) -> list[Bar]:
        tallest = max(filter(math.isfinite, self.mass), default=0) or 1
        columns = zip(self.tokens, self.mass, self.kept, self.wrong, strict=False)
        return [
            Bar(token, mass, mass / tallest if math.isfinite(mass) else 0, kept, wrong)
            for token, mass, kept, wrong in columns
        ]

    def cut_in_view(self) -> tuple[int, int] | None:
        """The bars to the left of each edge of the band; None if it is all out of view."""
        low, high = (edge - self.first_rank for edge in self.cut)
        shown = len(self.tokens)
        if high < 0 or low > shown:
            return None
        return max(low, 0), min(high, shown)

    def caption(self) -> str:
        low, high = self.cut
        number = f"{high:,}" if low == high else f"{low:,} to {high:,}"
        noun = "token" if low == high == 1 else "tokens"
        start = f", from rank {self.first_rank + 1:,}" if self.first_rank else ""
        hidden = "" if self.cut_in_view() else ", so the cut is out of view"
        return (
            f"Probability by token id, most likely first{start}. "
            f"A right mask keeps {number} {noun}{hidden}."
        )
