"""Versioned JSON files: bounded reads, and writes that land whole or not at all."""

import json
import os
import uuid
from pathlib import Path
from typing import Any

from maskcheck.errors import CannotCheck

MAX_FILE_BYTES = 32 << 20
_LINE = 100


def read(path: Path, kind: str, version: int, limit: int = MAX_FILE_BYTES) -> dict[str, Any]:
    """The object in a file of this kind, less its header. Errors name the file and the cause."""
    try:
        with path.open("rb") as file:
            raw = bytearray()
            # In pieces, since one read would first allocate the whole limit.
            while len(raw) <= limit and (piece := file.read(1 << 16)):
                raw += piece
        if len(raw) > limit:
            raise ValueError(f"it is larger than the limit of {limit >> 20} MiB")
        if not raw.strip():
            raise ValueError("it is empty")
        data = json.loads(raw, object_pairs_hook=_unique, parse_int=_integer)
        return without_header(data, kind, version)
    except OSError as error:
        raise CannotCheck(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it is cut short" if cut else f"it is not valid JSON: {error.msg}"
        raise CannotCheck(f"{path}: {cause} (line {error.lineno}, column {error.colno})") from None
    except UnicodeDecodeError:
        raise CannotCheck(f"{path}: it is not UTF-8 text") from None
    except RecursionError:
        raise CannotCheck(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        raise CannotCheck(f"{path}: {error}") from None


def without_header(data: Any, kind: str, version: int) -> dict[str, Any]:
    if not isinstance(data, dict) or "format" not in data:
        raise ValueError(f'it lacks "format": "{kind}"')
    if data["format"] != kind:
        raise ValueError(f'its "format" is {data["format"]!r:.40}, not "{kind}"')
    found = data.get("version")
    if type(found) is not int or found < 1:
        raise ValueError(f'"version" should be a whole number from 1, not {found!r:.40}')
    if found > version:
        raise ValueError(
            f"it has format version {found}, and this maskcheck reads up to {version}; "
            "upgrade maskcheck"
        )
    return {key: value for key, value in data.items() if key not in ("format", "version")}


def _integer(digits: str) -> int | float:
    """Some tools write the float -0.0 as -0."""
    if len(digits) > 400:
        raise ValueError(f"it holds a number of {len(digits)} digits")
    return -0.0 if digits == "-0" else int(digits)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r} appears twice")
        data[key] = value
    return data


def dumps(data: Any, indent: str = "") -> str:
    """Indented JSON in which short values and lists of scalars stay on one line."""
    flat = json.dumps(data, allow_nan=False)
    inner = indent + "  "
    if len(flat) + len(inner) > _LINE:
        if isinstance(data, dict):
            lines = [f"{inner}{json.dumps(k)}: {dumps(item, inner)}" for k, item in data.items()]
            return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
        if isinstance(data, list) and any(isinstance(item, list | dict) for item in data):
            return "[\n" + ",\n".join(inner + dumps(item, inner) for item in data) + f"\n{indent}]"
    return flat


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step: a kill, a full disk or a second writer never leaves a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
