"""The case of json-schema: a schema, texts to offer to its matcher, and walks under its masks."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.oracle import json_schema, json_text
from maskcheck.oracle.json_schema import Schema

MAX_SCHEMA_BYTES = 256 << 10
MAX_DEPTH = 64
MAX_PARTS = 2000
MAX_TEXTS = 2000
MAX_TEXT_BYTES = 128 << 10
MAX_WALKS = 256
_TEXTS_IN_A_UNIT_OF_COST = 40
_BYTES_IN_A_UNIT_OF_COST = 10_000
_SCHEMA_SHOWN = 400


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [one for one in level if isinstance(one, dict | list)]
        level = [v for one in holders for v in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return
    raise ValueError(f"it is nested more than {MAX_DEPTH} deep")


@functools.lru_cache(maxsize=64)
def parse_schema(text: str) -> Schema:
    """Raises ValueError for a schema that is too large, or has a `$ref` that cannot be followed.

    The result is shared, so it must not be changed.
    """
    if len(text) > MAX_SCHEMA_BYTES:
        raise ValueError(f"a schema may have at most {MAX_SCHEMA_BYTES >> 10} KiB")
    try:
        root = json_text.parse(text.encode())
    except json_text.Undecided as error:
        raise ValueError(str(error)) from None
    if not isinstance(root, dict):
        raise ValueError("a schema should be a JSON object")
    check_depth(root)
    parts = [node for _, node in json_schema.nodes(root)]
    if len(parts) > MAX_PARTS:
        raise ValueError(f"a schema may have at most {MAX_PARTS} parts")
    for node in parts:
        for keyword in node.keys() & {"$dynamicRef", "$recursiveRef"}:
            raise ValueError(f"{keyword} cannot be judged; use $ref")
    try:
        json_schema.refuse_loops(root)
    except RecursionError:
        raise ValueError("it has too long a chain of $ref") from None
    return root


def write_schema(root: Schema) -> str:
    return json_text.spell(root).decode()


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

    def __post_init__(self) -> None:
        parse_schema(self.schema)
        if len(self.texts) > MAX_TEXTS or any(len(text) > MAX_TEXT_BYTES for text in self.texts):
            raise ValueError(f"at most {MAX_TEXTS} texts of {MAX_TEXT_BYTES} bytes are allowed")
        if len(self.walks) > MAX_WALKS:
            raise ValueError(f"at most {MAX_WALKS} walks are allowed")

    @property
    def parsed(self) -> Schema:
        return parse_schema(self.schema)

    @property
    def cost(self) -> int:
        work = 1 + (len(self.texts) + 4 * len(self.walks)) // _TEXTS_IN_A_UNIT_OF_COST
        work += sum(map(len, self.texts)) // _BYTES_IN_A_UNIT_OF_COST
        return work * (30 if self.vocabulary else 1)

    def show(self) -> Iterator[str]:
        is_long = len(self.schema) > _SCHEMA_SHOWN
        yield f"schema {self.schema[:_SCHEMA_SHOWN]}{' ... (see the case file)' if is_long else ''}"
        if self.vocabulary:
            yield str(self.vocabulary)
