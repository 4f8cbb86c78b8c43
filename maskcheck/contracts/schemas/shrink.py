"""Simpler json-schema cases, boldest first."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.constraints.texts.instances import texts_for
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.strategy.cases import WALKS, witness_cases
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_references import pointer_of
from maskcheck.oracle.json_schema import Node, Schema


def _halves(items: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if len(items) > 1:
        yield from (items[: len(items) // 2], items[len(items) // 2 :])


def _open_objects(schema: str) -> int:
    nodes = (node for _, node in json_schema.nodes(parse_schema(schema)))
    return sum(
        "properties" in node and node.get("additionalProperties") is not False for node in nodes
    )


def simpler(case: SchemaCase) -> Iterator[SchemaCase]:
    if case.vocabulary:
        yield replace(case, vocabulary=None)
    # The schema goes first, while there is no one text that it must go on failing on.
    open_objects = _open_objects(case.schema)
    for schema in simpler_schemas(case.parsed):
        # Engines have faults of their own on open objects, which the user's schema has ruled out.
        if case.given and _open_objects(schema) > open_objects:
            continue
        if case.given and not case.walks:
            yield from witness_cases(schema, case.vocabulary)
        else:
            yield replace(case, schema=schema, texts=texts_for(schema), walks=case.walks[:WALKS])
    if case.texts and case.walks:
        yield from (replace(case, walks=()), replace(case, texts=()))
    by_length = tuple(sorted(case.texts, key=len))
    yield from (replace(case, texts=texts) for texts in _halves(by_length))
    yield from (replace(case, walks=walks) for walks in _halves(case.walks))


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
    references = [pointer_of(node["$ref"]) for _, node in json_schema.nodes(root) if "$ref" in node]
    used = {part for reference in references for part in reference.split("/")}
    root = dict(root)
    for key in ("$defs", "definitions"):
        if kept := {name: part for name, part in root.pop(key, {}).items() if name in used}:
            root[key] = kept
    return root
