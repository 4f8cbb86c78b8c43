"""The case of json-schema: a schema, texts to offer to its matcher, and walks under its masks."""

import copy
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from maskcheck.cases.grammar import Vocabulary
from maskcheck.oracle import json_schema, json_text
from maskcheck.oracle.json_schema import Node, Schema

MAX_SCHEMA_BYTES = 256 << 10
MAX_DEPTH = 64
MAX_PARTS = 2000
MAX_TEXTS = 2000
MAX_TEXT_BYTES = 128 << 10
MAX_WALKS = 256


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


def simpler_schemas(root: Schema) -> Iterator[str]:
    """Shorter schemas, boldest first. None of them has a keyword that `root` lacks."""
    length = len(write_schema(root))
    for option in _options(root):
        try:
            text = write_schema(_without_unused_definitions(option))
            parse_schema(text)
        except ValueError:  # A $ref has lost what it led to.
            continue
        if len(text) < length:
            yield text


def _options(root: Schema) -> Iterator[Schema]:
    parts = [node for _, node in json_schema.nodes(root)]
    definitions = {key: root[key] for key in ("$defs", "definitions", "$schema") if key in root}
    descriptive = {key for node in parts for key in node} - {*json_schema.KEYWORDS, *definitions}
    yield json_schema.without(root, descriptive)
    yield from ({**node, **definitions} for node in parts[1:] if _names_a_type(node))
    for node in parts:
        for other in _simpler_nodes(root, node):
            # Without a type, a schema is shorter but not simpler: it allows every other type.
            if _names_a_type(node) and not _names_a_type(other):
                continue
            kept = {**other, **definitions} if node is root else other
            # The memo makes the copy hold `kept` wherever the original holds `node`.
            yield copy.deepcopy(root, {id(node): copy.deepcopy(kept)})


def _names_a_type(node: Node) -> bool:
    return not node.keys().isdisjoint(("type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"))


def _simpler_nodes(root: Schema, node: Node) -> Iterator[Node]:
    if "$ref" in node and isinstance(named := json_schema.resolve(root, node["$ref"]), dict):
        yield named
    yield from (child for _, child in json_schema.children(node) if isinstance(child, dict))
    for keyword in ("properties", "patternProperties"):
        for kept in _fewer(list(node.get(keyword, ()))):
            smaller = {**node, keyword: {name: node[keyword][name] for name in kept}}
            if keyword == "properties" and "required" in node:
                smaller["required"] = [name for name in node["required"] if name in kept]
            yield smaller
    for keyword, held in node.items():
        yield {key: value for key, value in node.items() if key != keyword}
        if isinstance(held, list) and keyword != "const":
            yield from ({**node, keyword: kept} for kept in _fewer(held))
    if "type" in node and node is not root:
        yield {"type": "null"}


def _fewer(items: list[Any]) -> Iterator[list[Any]]:
    """Never none of them."""
    if len(items) > 2:
        yield from (items[: len(items) // 2], items[len(items) // 2 :])
    if len(items) > 1:
        yield from (items[:index] + items[index + 1 :] for index in range(len(items)))


def _without_unused_definitions(root: Node) -> Node:
    references = [node["$ref"] for _, node in json_schema.nodes(root) if "$ref" in node]
    used = {part for reference in references for part in reference.split("/")}
    root = dict(root)
    for key in ("$defs", "definitions"):
        if kept := {name: part for name, part in root.pop(key, {}).items() if name in used}:
            root[key] = kept
    return root
