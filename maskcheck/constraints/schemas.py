"""A schema as text, which is how a target gets it, and as a tree."""

import functools

from maskcheck.constraints.limits import MAX_PARTS, MAX_SCHEMA_BYTES, check_depth
from maskcheck.oracle import json_references, json_schema, json_text
from maskcheck.oracle.json_schema import Node, Schema


@functools.lru_cache(maxsize=512)
def parse_schema(text: str) -> Schema:
    """Raises ValueError for a schema that is too large, or has a `$ref` that cannot be followed.

    The result is shared, so it must not be changed.
    """
    if len(text) > MAX_SCHEMA_BYTES:
        raise ValueError(f"a schema may have at most {MAX_SCHEMA_BYTES >> 20} MiB")
    try:
        root = json_text.parse(text.encode())
    except json_text.Undecided as error:
        raise ValueError(str(error)) from None
    if not isinstance(root, dict):
        raise ValueError("a schema should be a JSON object")
    check_depth(root)
    json_references.link(root)
    parts = [node for _, node in json_schema.nodes(root)]
    if len(parts) > MAX_PARTS:
        raise ValueError(f"a schema may have at most {MAX_PARTS:,} parts")
    for node in parts:
        for keyword in node.keys() & {"$dynamicRef", "$recursiveRef"}:
            raise ValueError(f"{keyword} cannot be judged; use $ref")
    try:
        json_schema.refuse_loops(root)
    except RecursionError:
        raise ValueError("it has too long a chain of $ref") from None
    return root


@functools.lru_cache(maxsize=256)
def parts_with(text: str, *keywords: str) -> list[Node]:
    """A symptom asks this about each of thousands of faults. The result is shared too."""
    return json_schema.parts_with(parse_schema(text), *keywords)


def write_schema(root: Schema) -> str:
    return json_text.spell(root).decode()
