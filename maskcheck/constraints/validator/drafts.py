"""Which draft of JSON Schema a schema is written in, and whether that draft allows it."""

import functools
from typing import Any

import jsonschema

from maskcheck.oracle import json_schema
from maskcheck.oracle.json_references import pointer_of
from maskcheck.oracle.json_schema import Node
from maskcheck.oracle.json_text import is_number, plain_number


def draft_of(root: Node) -> Any:
    named = root.get("$schema")
    known = {"$schema": named} if isinstance(named, str) else {}
    draft = jsonschema.validators.validator_for(known, default=_unnamed_draft(root))
    if draft is jsonschema.Draft3Validator:
        raise ValueError("draft 3 of JSON Schema cannot be judged")
    return draft


def _unnamed_draft(root: Node) -> Any:
    """For a schema without `$schema`. A list under `items` is a tuple as it was before 2020-12."""
    parts = json_schema.parts_with(root)
    has_old_tuple = any(isinstance(held, list) for held in json_schema.every(parts, "items"))
    if has_old_tuple and not json_schema.every(parts, "prefixItems"):
        return _with_dependencies(jsonschema.Draft201909Validator)
    return _with_dependencies(jsonschema.Draft202012Validator)


@functools.cache
def _with_dependencies(draft: Any) -> Any:
    """Whoever writes draft 7's `dependencies` and names no draft means it to hold."""
    extend: Any = jsonschema.validators.extend
    return extend(draft, {"dependencies": jsonschema.Draft7Validator.VALIDATORS["dependencies"]})


def check_against_metaschema(root: Node) -> None:
    """Raises ValueError if the schema's draft does not allow it."""
    draft = draft_of(root)
    references = {pointer_of(node["$ref"]) for _, node in json_schema.nodes(root) if "$ref" in node}
    # The metaschema does not look under unknown keys, such as OpenAPI's "components".
    elsewhere = [one for one in references if not one.startswith(("#/$defs/", "#/definitions/"))]
    for pointer in sorted({"#", *elsewhere}):
        part = _with_plain_numbers(json_schema.resolve(root, pointer))
        errors = draft(draft.META_SCHEMA).iter_errors(part)
        if error := jsonschema.exceptions.best_match(errors):
            place = "/".join([pointer, *map(str, error.absolute_path)])
            raise ValueError(f"it is not a valid schema: at {place}, {error.message:.200}")


def _with_plain_numbers(value: Any) -> Any:
    """2.0 is an integer, which the package does not see in a Decimal."""
    if isinstance(value, dict):
        return {key: _with_plain_numbers(held) for key, held in value.items()}
    if isinstance(value, list):
        return list(map(_with_plain_numbers, value))
    return plain_number(value) if is_number(value) else value
