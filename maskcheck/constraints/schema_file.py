"""Reads a user's schemas: from a file, from JSON text, or from a Pydantic model."""

import json
import os
import re
from typing import Any

from maskcheck.constraints.requests import (
    Kind,
    is_json_text,
    naming,
    read_constraints,
    refuse_structural_tags,
)
from maskcheck.constraints.schemas import write_schema
from maskcheck.constraints.validator.lazy import check_schema
from maskcheck.errors import CannotCheck, explain
from maskcheck.targets.importing import import_named

_IN_PYTHON = re.compile(r"(.+\.py|[\w.]+):[^\W\d][\w.]*")
"""As a target is named: `path/to/models.py:Class`, or `package.module:Class`."""


def read_schemas(source: str) -> dict[str, str]:
    """The text of each schema in `source`, with what sets it apart, such as its tool's name.

    Only `source` itself can name Python code. Nothing inside a file can.
    """
    text = _from_python(source) if _names_code(source) else source
    found = read_constraints(text)
    refuse_structural_tags(text, found)
    schemas = {write_schema(one.value): one.name for one in found if one.kind is Kind.SCHEMA}
    with naming(source):
        if found and not schemas:
            raise ValueError(f"it holds no schema, but a {found[0].kind.value}")
        if not schemas:
            raise ValueError(
                "it holds no schema: no keyword such as type or properties, "
                "no response_format with a json_schema, and no tool with parameters"
            )
        if len(schemas) > 1:
            schemas = _with_distinct_names(schemas)
        for schema, name in schemas.items():
            try:
                check_schema(schema)
            except ValueError as error:
                raise ValueError(f"in {name:.80}, {error}" if name else error) from None
    return schemas


def _with_distinct_names(schemas: dict[str, str]) -> dict[str, str]:
    names = list(schemas.values())
    return {
        schema: name if name and names.count(name) == 1 else f"{name or 'schema'} {number}"
        for number, (schema, name) in enumerate(schemas.items(), 1)
    }


def _names_code(source: str) -> bool:
    if source.endswith(".py"):
        raise CannotCheck(f"{source}: name the Pydantic model too, as in {source}:Invoice")
    is_data = is_json_text(source) or os.path.exists(source)
    return not is_data and _IN_PYTHON.fullmatch(source) is not None


def _from_python(source: str) -> str:
    found = import_named(source)
    if not hasattr(found, "model_json_schema") and not isinstance(found, dict | list):
        raise CannotCheck(f"{source} is not a Pydantic model, a dict or a list of tools")
    return schema_source(found)


def schema_source(schema: Any) -> str:
    """As `--schema` takes it: a path, or JSON text."""
    if isinstance(schema, str | os.PathLike):
        return str(schema)
    try:
        data = schema.model_json_schema() if hasattr(schema, "model_json_schema") else schema
    except Exception as error:  # It runs the user's own code.
        raise CannotCheck(f"the model has no JSON schema: {explain(error)}") from None
    try:
        return json.dumps(data)
    except (TypeError, ValueError, RecursionError) as error:
        raise CannotCheck(f"schema should be a path, a dict or a Pydantic model: {error}") from None
