"""Reads a user's schema: bare, or inside a request as OpenAI's or Anthropic's API takes it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maskcheck.contracts.schemas.case import MAX_SCHEMA_BYTES, check_depth, write_schema
from maskcheck.contracts.schemas.validator.lazy import check_schema
from maskcheck.kit import CannotCheck
from maskcheck.oracle import json_schema, json_text

_WRAPPERS = (
    *("response_format", "json_schema", "text", "format", "schema"),
    *("tools", "functions", "function", "parameters", "input_schema", "inputSchema"),
)
_MOST_FILE_BYTES = 8 * MAX_SCHEMA_BYTES
"""Indentation, and the rest of a request, do not count towards the schema's own limit."""


def read_schemas(source: str) -> list[str]:
    """`source` is a path, or JSON text. A list of tools gives a schema for each."""
    is_text = source.lstrip().startswith(("{", "[")) and source.rstrip().endswith(("}", "]"))
    name = "the schema" if is_text else source
    try:
        data = _parse(source.encode() if is_text else _read(Path(source)))
        check_depth(data)
        schemas = list(dict.fromkeys(map(write_schema, _unwrapped(data))))
        if not schemas:
            raise ValueError(
                "it holds no schema: no keyword such as type or properties, "
                "no response_format with a json_schema, and no tool with parameters"
            )
        for schema in schemas:
            check_schema(schema)
    except OSError as error:
        raise CannotCheck(f"{name}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise CannotCheck(f"{name}: it is not valid JSON: {error.msg} ({place})") from None
    except UnicodeError:
        raise CannotCheck(f"{name}: it is not UTF-8 text") from None
    except RecursionError:
        raise CannotCheck(f"{name}: it is nested too deeply") from None
    except (ValueError, json_text.Undecided) as error:
        raise CannotCheck(f"{name}: {error}") from None
    return schemas


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_FILE_BYTES + 1)


def _parse(raw: bytes) -> Any:
    if len(raw) > _MOST_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {_MOST_FILE_BYTES >> 20} MiB")
    return json.loads(
        raw,
        parse_float=json_text.number,
        parse_int=json_text.number,
        parse_constant=json_text.not_a_number,
        object_pairs_hook=_unique,
    )


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r:.80} appears twice")
        data[key] = value
    return data


def _unwrapped(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, list):
        # Each is a tool. One that the server provides, such as a web search, has no schema.
        for tool in data:
            yield from _inside(tool)
    elif isinstance(data, dict):
        is_envelope = data.get("type") in ("json_schema", "json_object", "function", "custom")
        constrains = data.keys() & set(json_schema.KEYWORDS) - {"format"}
        yield from [data] if constrains and not is_envelope else _inside(data)


def _inside(data: Any) -> Iterator[dict[str, Any]]:
    for key in _WRAPPERS if isinstance(data, dict) else ():
        yield from _unwrapped(data.get(key))


def schema_source(schema: Any) -> str:
    """As `--schema` takes it: a path, or JSON text."""
    if isinstance(schema, str | os.PathLike):
        return str(schema)
    try:
        is_pydantic_model = hasattr(schema, "model_json_schema")
        return json.dumps(schema.model_json_schema() if is_pydantic_model else schema)
    except (TypeError, ValueError, RecursionError) as error:
        raise CannotCheck(f"schema should be a path, a dict or a Pydantic model: {error}") from None
