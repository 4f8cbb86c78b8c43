"""A server that holds the echo probe: how it is given a constraint, and how a text is offered."""

import itertools
import json
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from maskcheck.contracts.servers.case import Endpoint
from maskcheck.contracts.servers.own.case import Notation
from maskcheck.contracts.servers.reply import Answer, Reply
from maskcheck.contracts.servers.server import Message, Server
from maskcheck.probe import echo

Fields = Mapping[str, Any]

FIELD_NAMES: Mapping[Notation, tuple[str, ...]] = {
    # As llama.cpp, vLLM, SGLang and older releases of vLLM take each.
    "gbnf": ("grammar", "structured_outputs.grammar", "ebnf", "guided_grammar"),
    "lark": ("grammar", "structured_outputs.grammar", "ebnf", "guided_grammar"),
    "regex": ("structured_outputs.regex", "regex", "guided_regex"),
    "choice": ("structured_outputs.choice", "guided_choice"),
}
_ONLY_Y: Mapping[Notation, str] = {
    "gbnf": 'root ::= "y"',
    "lark": 'start: "y"',
    "regex": "y",
    "choice": '["y"]',
}
_OPTIONAL_FIRST = json.dumps(
    {"type": "object", "properties": {"a": {"const": 1}, "b": {"const": 1}}, "required": ["b"]}
)


@dataclass(frozen=True)
class Offered:
    """What a server made of one text."""

    text: bytes
    reply: Reply
    command: str

    @property
    def came(self) -> bytes:
        text = self.reply.choices[0].text if isinstance(self.reply, Answer) else ""
        return text.encode(errors="replace")

    @property
    def finish_reason(self) -> str | None:
        return self.reply.choices[0].finish_reason if isinstance(self.reply, Answer) else None

    @property
    def is_finished(self) -> bool:
        return self.finish_reason == "stop" and self.came == self.text

    @property
    def is_blocked(self) -> bool:
        """An answer that a server gave up, as ollama does at a long run of one token, is not."""
        return self.finish_reason in ("stop", "length") and not self.is_finished

    @property
    def reached(self) -> int:
        return sum(1 for _ in itertools.takewhile(bool, map(operator.eq, self.text, self.came)))


class Reciter:
    def __init__(self, server: Server, endpoints: tuple[Endpoint, ...]) -> None:
        self._server, self._endpoints = server, endpoints
        self._fields: dict[Notation, str | None] = {}
        self.told: dict[tuple[Notation, str], dict[bytes, Offered | None]] = {}
        """For each constraint, what the texts that were offered under it showed."""

    def endpoint_for(self, notation: Notation) -> Endpoint:
        """Only chat has `response_format`. Plain completions return a text without parsing it."""
        wanted: Endpoint = "chat" if notation == "schema" else "completions"
        return wanted if wanted in self._endpoints else self._endpoints[0]

    def offer(self, text: bytes, notation: Notation, fields: Fields) -> Offered:
        message = message_for(self._server, self.endpoint_for(notation), text, fields)
        return Offered(text, self._server(message), self._server.curl(message))

    def fields_for(self, notation: Notation, source: str) -> Fields:
        """Where no field has an effect, the first is sent, as a user would send it."""
        if notation == "schema":
            schema = {"name": "x", "strict": True, "schema": json.loads(source)}
            return {"response_format": {"type": "json_schema", "json_schema": schema}}
        return _in_field(self.field_of(notation) or FIELD_NAMES[notation][0], notation, source)

    def field_of(self, notation: Notation) -> str | None:
        """The field that makes the server act on such a constraint, or else one that it reads."""
        if notation not in self._fields:
            self._fields[notation] = self._find_field(notation)
        return self._fields[notation]

    def _find_field(self, notation: Notation) -> str | None:
        objected_to = []
        for name in FIELD_NAMES[notation]:
            offered = self.offer(b"n", notation, _in_field(name, notation, _ONLY_Y[notation]))
            if not isinstance(offered.reply, Answer):
                objected_to.append(name)
            elif not offered.is_finished:
                return name
        return objected_to[0] if objected_to else None

    def _takes(self) -> Callable[[bytes], bool]:
        fields = self.fields_for("schema", _OPTIONAL_FIRST)
        return lambda text: self.offer(text, "schema", fields).is_finished

    @cached_property
    def wants_spaces(self) -> bool:
        """It takes only the spelling with a space after each comma and colon."""
        takes = self._takes()
        return not takes(b'{"b":1}') and takes(b'{"b": 1}')

    @cached_property
    def wants_required_first(self) -> bool:
        """It takes the required properties only before the others, as llama.cpp does."""
        takes = self._takes()
        if self.wants_spaces:
            return not takes(b'{"a": 1, "b": 1}') and takes(b'{"b": 1, "a": 1}')
        return not takes(b'{"a":1,"b":1}') and takes(b'{"b":1,"a":1}')


def message_for(server: Server, endpoint: Endpoint, text: bytes, fields: Fields) -> Message:
    """There is room for the end token, whether or not the server counts it."""
    greedy = {"max_tokens": len(text) + 2, "temperature": 0}
    return server.message(endpoint, echo.prompt_for(text), {**greedy, **fields})


def _in_field(name: str, notation: Notation, source: str) -> Fields:
    value = json.loads(source) if notation == "choice" else source
    outer, _, inner = name.partition(".")
    return {outer: {inner: value} if inner else value}


def recites(server: Server, endpoint: Endpoint) -> bool:
    text = "maskcheck {\"echo\": '\u00e9\\'}".encode()
    reply = server(message_for(server, endpoint, text, {}))
    return Offered(text, reply, "").is_finished
