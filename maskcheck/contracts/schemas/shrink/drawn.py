"""Shorter schemas than one that was drawn."""

import copy
from collections.abc import Iterator

from maskcheck.constraints.schemas import write_schema
from maskcheck.contracts.schemas.shrink.parts import DEFINITIONS, fewer, if_shorter, undescribed
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Schema


def simpler_schemas(root: Schema) -> Iterator[str]:
    """Boldest first. None of them has a keyword that `root` lacks."""
    text = write_schema(root)
    return filter(None, (if_shorter(option, text) for option in _options(root)))


def _options(root: Schema) -> Iterator[Schema]:
    parts = [node for _, node in json_schema.nodes(root)]
    definitions = {key: root[key] for key in (*DEFINITIONS, "$schema") if key in root}
    yield undescribed(root)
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
        for kept in fewer(list(node.get(keyword, ()))):
            smaller = {**node, keyword: {name: node[keyword][name] for name in kept}}
            if keyword == "properties" and "required" in node:
                smaller["required"] = [name for name in node["required"] if name in kept]
            yield smaller
    for keyword, held in node.items():
        yield {key: value for key, value in node.items() if key != keyword}
        if isinstance(held, list) and keyword != "const":
            yield from ({**node, keyword: kept} for kept in fewer(held))
    if "type" in node and node is not root:
        yield {"type": "null"}
