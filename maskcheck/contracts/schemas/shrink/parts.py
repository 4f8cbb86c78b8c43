"""Steps that drawn schemas and the user's own both shrink by."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_references import step
from maskcheck.oracle.json_schema import Node, Schema

T = TypeVar("T")

DEFINITIONS = ("$defs", "definitions")


def halves(items: Sequence[T]) -> Iterator[Sequence[T]]:
    if len(items) > 1:
        yield from (items[: len(items) // 2], items[len(items) // 2 :])


def fewer(items: list[T]) -> Iterator[list[T]]:
    """Never none of them."""
    if len(items) > 2:
        yield from map(list, halves(items))
    if len(items) > 1:
        yield from (items[:index] + items[index + 1 :] for index in range(len(items)))


def undescribed(root: Schema, kept: Iterable[str] = ()) -> Schema:
    """Without the titles, descriptions and other keys that constrain nothing."""
    keys = {key for _, node in json_schema.nodes(root) for key in node}
    return json_schema.without(root, keys - {*json_schema.KEYWORDS, *DEFINITIONS, "$schema", *kept})


def if_shorter(option: Node, than: str) -> str | None:
    """The text of `option`, less the definitions that it no longer uses."""
    try:
        text = write_schema(_without_unused_definitions(option))
        parse_schema(text)
    except ValueError:  # A $ref has lost what it led to.
        return None
    return text if len(text) < len(than) else None


def _without_unused_definitions(root: Node) -> Node:
    # A pointer's first two keys lead to a definition.
    used = {"/".join(pointer.split("/")[:3]) for pointer, _ in json_schema.nodes(root)}
    root = dict(root)
    for key in DEFINITIONS:
        defined = root.pop(key, {})
        if kept := {name: defined[name] for name in defined if step(f"#/{key}", name) in used}:
            root[key] = kept
    return root
