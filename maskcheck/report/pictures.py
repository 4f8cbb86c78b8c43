"""The geometry and the captions of the pictures. templates/pictures.html draws them."""

import math
from dataclasses import dataclass

from maskcheck.contracts.base import BitsPicture, MassPicture
from maskcheck.report.content import count


@dataclass(frozen=True)
class Bar:
    token: int
    mass: float
    height: float
    """As a part of the tallest."""
    kept: bool
    wrong: bool


@dataclass(frozen=True)
class Bit:
    token: int
    allowed: bool
    wrong: bool
    past: bool
    """It lies past the vocabulary."""


def bars(picture: MassPicture) -> list[Bar]:
    tallest = max(filter(math.isfinite, picture.mass), default=0) or 1
    columns = zip(picture.tokens, picture.mass, picture.kept, picture.wrong, strict=False)
    return [
        Bar(token, mass, mass / tallest if math.isfinite(mass) else 0, kept, wrong)
        for token, mass, kept, wrong in columns
    ]


def cut(picture: MassPicture) -> tuple[int, int] | None:
    """The bars to the left of each edge of the band; None if it is all out of view."""
    low, high = (edge - picture.first_rank for edge in picture.cut)
    shown = len(picture.tokens)
    return None if high < 0 or low > shown else (max(low, 0), min(high, shown))


def mass_caption(picture: MassPicture) -> str:
    low, high = picture.cut
    keeps = count(high, "token") if low == high else f"{low:,} to {high:,} tokens"
    start = f", from rank {picture.first_rank + 1:,}" if picture.first_rank else ""
    hidden = "" if cut(picture) else ", so the cut is out of view"
    return f"Probability by token id, most likely first{start}. A right mask keeps {keeps}{hidden}."


def half_words(picture: BitsPicture) -> list[list[Bit]]:
    """The bits in lines of 16, which fit on a phone."""
    found: dict[int, list[Bit]] = {}
    pairs = zip(picture.bits, picture.wrong, strict=False)
    for token, (allowed, wrong) in enumerate(pairs, picture.first_token):
        bit = Bit(token, allowed, wrong, token >= picture.vocab_size)
        found.setdefault(token // 16, []).append(bit)
    return list(found.values())
