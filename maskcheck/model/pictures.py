"""Pictures of a fault, for the HTML report."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar


@dataclass(frozen=True)
class Picture:
    """The base of a frozen dataclass that holds a picture's data.

    A report stores the fields under the name of the class, so neither may change once released.
    """

    template: ClassVar[Path]
    """A Jinja template that draws one <figure>. It is given `picture`, and escapes all text."""


@dataclass(frozen=True)
class Bit:
    token: int
    allowed: bool
    wrong: bool
    past_vocabulary: bool


@dataclass(frozen=True)
class BitsPicture(Picture):
    """A stretch of one row of allowed and forbidden tokens."""

    template = Path(__file__).with_name("bits.html")

    first_token: int
    bits: tuple[bool, ...]
    wrong: tuple[bool, ...]
    vocab_size: int

    def half_words(self) -> list[list[Bit]]:
        """The bits in lines of 16, which fit on a phone."""
        lines: dict[int, list[Bit]] = {}
        pairs = zip(self.bits, self.wrong, strict=False)
        for token, (allowed, wrong) in enumerate(pairs, self.first_token):
            bit = Bit(token, allowed, wrong, past_vocabulary=token >= self.vocab_size)
            lines.setdefault(token // 16, []).append(bit)
        return list(lines.values())
