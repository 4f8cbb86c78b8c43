"""A recital: one constraint of the user's, and the texts that the echo probe tries to say."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from maskcheck import notations
from maskcheck.constraints.limits import MAX_TEXTS
from maskcheck.constraints.schemas import parse_schema
from maskcheck.contracts.servers.reply import quoted
from maskcheck.probe import echo

Notation = Literal["schema", "gbnf", "lark", "regex", "choice"]


@dataclass(frozen=True)
class Recital:
    notation: Notation
    source: str
    texts: tuple[bytes, ...]
    """They need not be valid."""
    name: str = ""
    """Its tool's name, or where it came from."""

    def __post_init__(self) -> None:
        if self.notation == "schema":
            parse_schema(self.source)
        else:
            notations.read(self.source, self.notation)
        if len(self.texts) > MAX_TEXTS or not all(map(echo.can_recite, self.texts)):
            raise ValueError(
                f"at most {MAX_TEXTS} texts are allowed, each of up to {echo.LONGEST_TEXT} bytes "
                "of UTF-8 without the characters 0, 2 and 3"
            )

    @property
    def grammar(self) -> notations.Grammar:
        assert self.notation != "schema"
        return notations.read(self.source, self.notation)

    def show(self) -> Iterator[str]:
        is_schema = self.notation == "schema"
        source = f"{self.source:.400}" if is_schema else quoted(self.source)
        yield f"{self.notation} {source}" + (f"  ({self.name})" if self.name else "")
