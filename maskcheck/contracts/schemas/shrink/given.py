"""Shrinks a user's schema by leaving things out. What stays keeps its name, place and type."""

import copy
import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.shrink.parts import fewer, if_shorter, undescribed
from maskcheck.oracle import json_schema, json_text
from maskcheck.oracle.json_schema import Node, Schema

_IDENTIFIERS = ("$id", "id", "$anchor")


def pruned(case: SchemaCase) -> Iterator[SchemaCase]:
    root = case.parsed
    options = (undescribed(root), undescribed(root, _IDENTIFIERS))
    if schema := next(filter(None, (if_shorter(one, case.schema) for one in options)), None):
        yield replace(case, schema=schema)
    declared = json_schema.declared_names([node for _, node in json_schema.nodes(root)])
    in_texts = [name for name in declared if any(_has_key(text, name) for text in case.texts)]
    # Under a walk, any property may be the one that matters.
    in_play = in_texts if case.texts else declared
    for kept in (in_play, *fewer(in_play), []):
        dropped = set(declared) - set(kept)
        texts = [_text_without(text, dropped) for text in case.texts]
        schema = if_shorter(_schema_without(root, dropped), case.schema) if dropped else None
        if schema and None not in texts:
            yield replace(case, schema=schema, texts=tuple(filter(None, texts)))


def _has_key(text: bytes, name: str) -> bool:
    return name in map(_decoded, json_text.keys_in(text))


def _decoded(key: bytes) -> str | None:
    try:
        return str(json.loads(key))
    except ValueError:
        return None


def _schema_without(root: Schema, names: Collection[str]) -> Node:
    smaller: Node = copy.deepcopy(root)
    for _, node in list(json_schema.nodes(smaller)):
        if "properties" in node:
            node["properties"] = {k: v for k, v in node["properties"].items() if k not in names}
        if required := node.get("required"):
            node["required"] = [name for name in required if name not in names]
            if not node["required"]:
                del node["required"]
    return smaller


def _text_without(text: bytes, names: Collection[str]) -> bytes | None:
    """None if it has such a member, and would not be spelled the same after the change."""
    if not any(_decoded(key) in names for key in json_text.keys_in(text)):
        return text
    try:
        value = json_text.parse(text)
    except (ValueError, json_text.Undecided):
        return None
    return json_text.spell(_value_without(value, names)) if json_text.spell(value) == text else None


def _value_without(value: Any, names: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _value_without(held, names) for key, held in value.items() if key not in names}
    return [_value_without(item, names) for item in value] if isinstance(value, list) else value
