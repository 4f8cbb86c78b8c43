"""A JSON, JSON Lines or YAML file as plain data, with exact numbers. Nothing in it is run."""

import json
import re
from pathlib import Path
from typing import Any

from maskcheck.constraints import yaml_text
from maskcheck.constraints.limits import MAX_FILE_BYTES, check_depth
from maskcheck.oracle import json_text

_YAML_SUFFIXES = (".yaml", ".yml")
_JSON_SPACE = " \t\r\n"


def read_documents(path: Path) -> dict[int, Any]:
    """Each value in the file, by the line on which it starts. Raises OSError or ValueError."""
    text = read_text(path)
    return yaml_text.parse(text) if path.suffix.lower() in _YAML_SUFFIXES else parse_json(text)


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeError:
        raise ValueError("it is not UTF-8 text") from None


def parse_json(text: str) -> dict[int, Any]:
    """One value, or one after another as in JSON Lines."""
    decoder = json.JSONDecoder(
        parse_float=json_text.number,
        parse_int=json_text.number,
        parse_constant=json_text.not_a_number,
        object_pairs_hook=_unique,
    )
    documents: dict[int, Any] = {}
    # No string of JSON holds a raw line end, so this changes no value.
    text = re.sub(r"\r\n?", "\n", text).rstrip(_JSON_SPACE)
    if not text:
        raise ValueError("it is empty")
    line, start, end = 1, 0, 0
    try:
        while end < len(text) or not documents:
            following = end
            while following < len(text) and text[following] in _JSON_SPACE:
                following += 1
            line += text.count("\n", start, following)
            if documents and "\n" not in text[end:following]:
                raise json.JSONDecodeError("Extra data", text, following)
            start = following
            documents[line], end = decoder.raw_decode(text, start)
            check_depth(documents[line])
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"it is not valid JSON: {_cause(error)} ({place})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json_text.Undecided as error:
        raise ValueError(str(error)) from None
    return documents


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    # Python blames the comma from 3.13 on, and the bracket before that.
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        return "a comma after the last item"
    if after.startswith(("//", "/*", "#")):
        return "a comment"
    if after.startswith("\ufeff"):
        return "a byte-order mark"
    return "a Markdown fence" if after.startswith("```") else error.msg


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r:.80} appears twice")
        data[key] = value
    return data
