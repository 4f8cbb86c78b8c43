"""Structural tags as requests carry them, in the older form and in xgrammar's newer one."""

from dataclasses import dataclass
from typing import Any

from maskcheck.batch.choices import Chooser, one_in, several

Document = dict[str, Any]


@dataclass(frozen=True)
class Style:
    """How a model writes a tool call. `NAME` in `begin` stands for the tool's name."""

    trigger: str
    begin: str
    end: str


FUNCTION = Style("<function=", "<function=NAME>", "</function>")
TOOL_CALL = Style("<tool_call>", '<tool_call>\n{"name": "NAME", "arguments": ', "}\n</tool_call>")
BARE_JSON = Style('{"name": ', '{"name": "NAME", "parameters": ', "}")
NO_END = Style("[TOOL_CALLS]", "[TOOL_CALLS]NAME[ARGS]", "")
SELF_OVERLAP = Style("<<call", "<<call NAME ", ">>")
NOT_ASCII = Style("\u2581\u547c:", "\u2581\u547c:NAME\u2581", "\u2581\u5b8c")
ONE_BYTE = Style("@", "@NAME(", ")")
STYLES = (FUNCTION, TOOL_CALL, BARE_JSON, NO_END, SELF_OVERLAP, NOT_ASCII, ONE_BYTE)

_NAMES = ("get", "get_time", "add")  # One starts another.


def _closed(**properties: Any) -> Document:
    required = list(properties)[:1]
    closed = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


# Every engine enforces these. The other keywords are for json-schema.
SCHEMAS: tuple[Document, ...] = (
    _closed(city={"type": "string"}),
    _closed(n={"type": "integer"}, ok={"type": "boolean"}),
    _closed(unit={"enum": ["c", "f"]}),
    {"type": "array", "items": {"type": "string"}, "minItems": 1},
    {"type": "integer"},
)

Tool = tuple[Style, str, Document]


def tools_in(style: Style, count: int = 2) -> list[Tool]:
    return [(style, name, schema) for name, schema in zip(_NAMES[:count], SCHEMAS, strict=False)]


def _triggers(tools: list[Tool]) -> list[str]:
    return list(dict.fromkeys(style.trigger for style, _, _ in tools))


def legacy(tools: list[Tool]) -> Document:
    structures = [
        {"begin": style.begin.replace("NAME", name), "schema": schema, "end": style.end}
        for style, name, schema in tools
    ]
    return {"type": "structural_tag", "structures": structures, "triggers": _triggers(tools)}


def _tags(tools: list[Tool]) -> list[Document]:
    return [
        {
            "type": "tag",
            "begin": one["begin"],
            "content": {"type": "json_schema", "json_schema": one["schema"]},
            "end": one["end"],
        }
        for one in legacy(tools)["structures"]
    ]


def triggered(tools: list[Tool], **options: Any) -> Document:
    return {"type": "triggered_tags", "triggers": _triggers(tools), "tags": _tags(tools), **options}


def separated(tools: list[Tool], **options: Any) -> Document:
    return {"type": "tags_with_separator", "tags": _tags(tools), "separator": "\n", **options}


def after_reasoning(answer: Document, begin: str = "<think>") -> Document:
    """A chat template may have opened the reasoning already, so `begin` may be empty."""
    reasoning = {"type": "tag", "begin": begin, "content": {"type": "any_text"}, "end": "</think>"}
    return {"type": "sequence", "elements": [reasoning, answer]}


def newer(format_: Document) -> Document:
    return {"type": "structural_tag", "format": format_}


def _drawn_tools(choose: Chooser) -> list[Tool]:
    styles = several(choose, STYLES, 2 if one_in(choose, 4) else 1)
    names = several(choose, _NAMES, choose((1, 2, 2, 3)))
    return [(choose(styles), name, choose(SCHEMAS)) for name in names]


def drawn_legacy(choose: Chooser) -> Document:
    return legacy(_drawn_tools(choose))


def drawn_newer(choose: Chooser) -> Document:
    tools = _drawn_tools(choose)
    options: Document = {
        name: True for name in ("at_least_one", "stop_after_first") if one_in(choose, 3)
    }
    if one_in(choose, 4):
        answer = separated(tools, **options)
    else:
        excludes = {"excludes": ["<think>", "</think>"]} if one_in(choose, 3) else {}
        answer = triggered(tools, **options, **excludes)
    if one_in(choose, 2):
        answer = after_reasoning(answer, choose(("<think>", "")))
    return newer(answer)
