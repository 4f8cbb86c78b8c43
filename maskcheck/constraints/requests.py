"""Finds the constraints in a request, as the APIs of OpenAI, Anthropic, vLLM, SGLang, llama.cpp
and Ollama take them."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from maskcheck.constraints.documents import parse_json, read_documents
from maskcheck.constraints.limits import MAX_CONSTRAINTS
from maskcheck.errors import CannotCheck, WrongFlag
from maskcheck.oracle import json_schema, json_text


class Kind(Enum):
    SCHEMA = "schema"
    GRAMMAR = "grammar"
    REGEX = "regex"
    CHOICE = "list of choices"
    STRUCTURAL_TAG = "structural tag"


@dataclass(frozen=True)
class Constraint:
    kind: Kind
    value: Any
    """A dict for a schema or a structural tag, text for a grammar or a regex, and a list of
    strings for choices. Numbers are exact, so write a dict with `json_text.spell`."""
    name: str = ""
    """Its tool's name, or else the line on which it starts in a file of several documents."""


_SCHEMA_FIELDS = ("json_schema", "schema", "parameters", "input_schema", "inputSchema")
_ENVELOPES = (
    *("body", "params", "extra_body", "sampling_params", "result"),  # Batch lines, and MCP.
    *("requests", "response_format", "text", "output_config", "output_format"),
    *("tools", "functions", "function", "custom", "format"),
    *_SCHEMA_FIELDS,
)
"""The fields that hold a schema, or something that holds one."""
_ENVELOPE_TYPES = ("json_schema", "json_object", "function", "custom", "text", "grammar")
_FIELDS = {
    # vLLM before 0.12.
    "guided_json": Kind.SCHEMA,
    "guided_grammar": Kind.GRAMMAR,
    "guided_regex": Kind.REGEX,
    "guided_choice": Kind.CHOICE,
    # SGLang and llama.cpp, and inside vLLM's `structured_outputs`.
    "ebnf": Kind.GRAMMAR,
    "grammar": Kind.GRAMMAR,
    "regex": Kind.REGEX,
    "structural_tag": Kind.STRUCTURAL_TAG,
}
_VLLM_FIELDS = {"json": Kind.SCHEMA, "choice": Kind.CHOICE}


def is_json_text(source: str) -> bool:
    return source.lstrip().startswith(("{", "[")) and source.rstrip().endswith(("}", "]"))


@contextlib.contextmanager
def naming(source: str) -> Iterator[None]:
    """Turns what went wrong in reading `source` into an error that names it."""
    name = "the schema" if is_json_text(source) else source
    try:
        yield
    except OSError as error:
        raise CannotCheck(f"{name}: {error.strerror}") from None
    except RecursionError:
        raise CannotCheck(f"{name}: it is nested too deeply") from None
    except ValueError as error:
        raise CannotCheck(f"{name}: {error}") from None


def read_constraints(source: str) -> list[Constraint]:
    """`source` is a path, or JSON text. One that appears several times keeps its first name."""
    distinct: dict[tuple[Kind, bytes], Constraint] = {}
    with naming(source):
        documents = parse_json(source) if is_json_text(source) else read_documents(Path(source))
        for line, document in documents.items():
            for found in _in_a_document(document):
                is_named = found.name or len(documents) == 1
                named = found if is_named else replace(found, name=f"line {line}")
                distinct.setdefault((found.kind, json_text.spell(found.value)), named)
                if len(distinct) > MAX_CONSTRAINTS:
                    raise ValueError(f"it has more than {MAX_CONSTRAINTS} schemas or grammars")
    return list(distinct.values())


def _in_a_document(document: Any) -> Iterator[Constraint]:
    """A list at the top may hold bare schemas, which a list inside a request cannot."""
    if not isinstance(document, list):
        yield from constraints_in(document)
        return
    for number, member in enumerate(document, 1):
        # The `type` of a tool that the server provides is a name such as web_search.
        kind = member.get("type") if isinstance(member, dict) else None
        is_a_tool = isinstance(kind, str) and kind not in json_schema.TYPES
        if isinstance(member, dict) and not is_a_tool and _is_schema(member):
            yield Constraint(Kind.SCHEMA, member, f"item {number}" if document[1:] else "")
        else:
            yield from constraints_in([member])


def refuse_structural_tags(source: str, found: list[Constraint]) -> None:
    """A server holds the output to a request's structural tag, and not to its tools' schemas."""
    if any(one.kind is Kind.STRUCTURAL_TAG for one in found):
        name = "the request" if is_json_text(source) else source
        raise WrongFlag(f"{name} holds a structural tag", "tag", source)


def constraints_in(data: Any, name: str = "") -> Iterator[Constraint]:
    """`data` is a bare schema, or a tool, a request, a line of a batch or a list of those."""
    if isinstance(data, list):
        # A tool that the server provides, such as a web search, has no schema.
        for member in data:
            yield from _inside(member, name) if isinstance(member, dict) else ()
    elif isinstance(data, dict):
        if data.get("type") == "structural_tag":
            yield Constraint(Kind.STRUCTURAL_TAG, data, name)
        elif _is_schema(data):
            yield Constraint(Kind.SCHEMA, data, name)
        else:
            yield from _inside(data, name)


def _is_schema(data: dict[str, Any]) -> bool:
    # Ollama's requests have a `format` too.
    keywords = data.keys() & set(json_schema.KEYWORDS) - {"format"}
    # A keyword such as `required` is often put one level too high, where servers pass over it.
    holds_a_schema = any(isinstance(data.get(key), dict) for key in _SCHEMA_FIELDS)
    if holds_a_schema and keywords.isdisjoint(("type", "properties", "$ref")):
        return False
    return bool(keywords) and data.get("type") not in _ENVELOPE_TYPES


def _inside(data: dict[str, Any], name: str) -> Iterator[Constraint]:
    if isinstance(data.get("name"), str):
        name = data["name"]
    fields = [(key, kind, data.get(key)) for key, kind in _FIELDS.items()]
    if isinstance(vllm := data.get("structured_outputs"), dict):
        fields += [(key, kind, vllm.get(key)) for key, kind in (_FIELDS | _VLLM_FIELDS).items()]
    if "definition" in data and "syntax" in data:  # A custom tool of OpenAI's.
        kind = Kind.REGEX if data["syntax"] == "regex" else Kind.GRAMMAR
        fields.append(("definition", kind, data["definition"]))
    for key in _SCHEMA_FIELDS:
        held = data.get(key)
        # SGLang takes a schema as text, and tools are often stored that way.
        if isinstance(held, str) and (key == "json_schema" or held.lstrip().startswith("{")):
            fields.append((key, Kind.SCHEMA, held))
    for key, kind, held in fields:
        if key == "grammar" and isinstance(held, dict):  # The same tool, in Chat Completions.
            yield from _inside(held, name)
        elif held is not None and held != "":
            yield Constraint(kind, _checked(key, kind, held), name)
    for key in _ENVELOPES:
        yield from constraints_in(data.get(key), name)


def _checked(key: str, kind: Kind, held: Any) -> Any:
    """Text in a field is only ever parsed. It never names a file or a class."""
    if kind in (Kind.GRAMMAR, Kind.REGEX):
        if not isinstance(held, str):
            raise ValueError(f"{key} should be a string")
    elif kind is Kind.CHOICE:
        if not isinstance(held, list) or not all(isinstance(one, str) for one in held):
            raise ValueError(f"{key} should be a list of strings")
    else:
        try:
            held, *more = parse_json(held).values() if isinstance(held, str) else [held]
        except ValueError as error:
            raise ValueError(f"in {key}, {error}") from None
        if more or not isinstance(held, dict):
            raise ValueError(f"{key} should be a JSON object")
    return held
