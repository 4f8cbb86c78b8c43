"""The grammars, regexes and lists of choices that a user brings."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck.constraints.documents import read_text
from maskcheck.constraints.requests import (
    Kind,
    is_json_text,
    naming,
    read_constraints,
    refuse_structural_tags,
)
from maskcheck.errors import CannotCheck
from maskcheck.notations import Notation, notation_of, read
from maskcheck.notations.sentences import LONGEST, Sentences
from maskcheck.oracle.ebnf import Ref

GRAMMAR_HELP = {
    "grammar": ("FILE", "check this GBNF or Lark grammar, or those in this request"),
    "regex": ("PATTERN", "check this regex, which the whole output must match"),
    "choices": ("LIST", """check this list of choices, in JSON: '["yes", "no"]'"""),
}
_REQUEST_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
_HAS_A_RULE = re.compile(r"::=|\bstart[ \t]*:")


@dataclass(frozen=True)
class Written:
    """A grammar as its author wrote it."""

    text: str
    notation: Notation
    name: str
    """What messages call it."""


def as_text(value: Any) -> str:
    """The value of a Python keyword: a path, text, a request or a list of choices."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    try:
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise CannotCheck(f"a request or a list of choices must be JSON data: {error}") from None


def read_grammars(inputs: Mapping[str, str]) -> list[Written]:
    """Those that the options in `GRAMMAR_HELP` give. The oracle can judge each."""
    found = list(_in_source(inputs["grammar"])) if "grammar" in inputs else []
    if "regex" in inputs:
        found.append(Written(inputs["regex"], "regex", "--regex"))
    if "choices" in inputs:
        found.append(Written(inputs["choices"], "choice", "--choices"))
    for written in found:
        with naming(written.name):
            length = Sentences(read(written.text, written.notation)).least_length(Ref("root"))
            if length is None:
                raise ValueError("no text matches it, or none in every dialect")
            if length > LONGEST:
                raise ValueError(f"its shortest text has more than {LONGEST:,} characters")
    return found


def _in_source(source: str) -> Iterator[Written]:
    """`source` is a grammar or a request, as a path or as text."""
    if is_json_text(source):
        yield from _in_request(source, "the request")
    elif _HAS_A_RULE.search(source):
        yield Written(source, notation_of(source), "--grammar")
    else:
        with naming(source):
            text = read_text(Path(source))
        if is_json_text(text) or source.lower().endswith(_REQUEST_SUFFIXES):
            yield from _in_request(source, source)
        else:
            text = re.sub(r"\r\n?", "\n", text)  # As a program that reads the file would send it.
            yield Written(text, notation_of(text), source)


def _in_request(source: str, name: str) -> Iterator[Written]:
    constraints = read_constraints(source)
    refuse_structural_tags(source, constraints)
    wanted = [one for one in constraints if one.kind in (Kind.GRAMMAR, Kind.REGEX, Kind.CHOICE)]
    if not wanted:
        has_a_schema = any(one.kind is Kind.SCHEMA for one in constraints)
        advice = "; give its schema to json-schema with --schema" if has_a_schema else ""
        raise CannotCheck(f"{name} holds no grammar, regex or list of choices{advice}")
    for one in wanted:
        label = f"the {one.kind.value} in {name}" + (f" ({one.name})" if one.name else "")
        if one.kind is Kind.CHOICE:
            yield Written(as_text(one.value), "choice", label)
        else:
            notation = "regex" if one.kind is Kind.REGEX else notation_of(one.value)
            yield Written(one.value, notation, label)
