"""The case of json-schema: a schema, texts to offer to its matcher, and walks under its masks."""

from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.limits import MAX_TEXT_BYTES, MAX_TEXTS
from maskcheck.constraints.schemas import parse_schema, parts_with
from maskcheck.oracle.json_schema import Node, Schema

MAX_WALKS = 256
_TEXTS_IN_A_UNIT_OF_COST = 40
_BYTES_IN_A_UNIT_OF_COST = 10_000
_SCHEMA_SHOWN = 400


@dataclass(frozen=True)
class SchemaCase:
    schema: str
    """As JSON text, which is how the target gets it."""
    texts: tuple[bytes, ...] = ()
    """Each is followed for as long as the masks allow. They need not be valid, or JSON."""
    walks: tuple[int, ...] = ()
    """The seeds of random walks under the masks."""
    vocabulary: Vocabulary | None = None
    """None is the contract's own small one."""
    given: bool = False
    """It comes from the user's schema, so it is judged whatever the target's domain."""
    name: str = ""
    """Of its tool, if it came from a list of several."""
    detours: bool = False
    """Afterwards, the turns that the masks offered and that nothing took are tried too."""

    def __post_init__(self) -> None:
        parse_schema(self.schema)
        if len(self.texts) > MAX_TEXTS or any(len(text) > MAX_TEXT_BYTES for text in self.texts):
            raise ValueError(f"at most {MAX_TEXTS} texts of {MAX_TEXT_BYTES} bytes are allowed")
        if len(self.walks) > MAX_WALKS:
            raise ValueError(f"at most {MAX_WALKS} walks are allowed")

    @property
    def parsed(self) -> Schema:
        return parse_schema(self.schema)

    def parts_with(self, *keywords: str) -> list[Node]:
        """The parts of the schema that have all of `keywords`."""
        return parts_with(self.schema, *keywords)

    @property
    def cost(self) -> int:
        work = 1 + (len(self.texts) + 4 * len(self.walks)) // _TEXTS_IN_A_UNIT_OF_COST
        work += sum(map(len, self.texts)) // _BYTES_IN_A_UNIT_OF_COST
        return work * (30 if self.vocabulary else 1)

    def show(self) -> Iterator[str]:
        if self.name:
            yield f"in {self.name}"
        is_long = len(self.schema) > _SCHEMA_SHOWN
        yield f"schema {self.schema[:_SCHEMA_SHOWN]}{' ... (see the case file)' if is_long else ''}"
        if self.vocabulary:
            yield str(self.vocabulary)
