"""One server that holds the probe: what is known of it, and how a request is put to it."""

import json
import secrets
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maskcheck.contracts.servers import formats
from maskcheck.contracts.servers.case import EXTENSIONS, SEED_STEP, Endpoint, Request
from maskcheck.contracts.servers.reply import Reply
from maskcheck.contracts.servers.survey import Habits
from maskcheck.probe import design

PATHS: Mapping[Endpoint, str] = {"chat": "/chat/completions", "completions": "/completions"}
_PASSED_AS_THEY_ARE = (
    *("top_k", "top_p", "min_p", "frequency_penalty", "presence_penalty"),
    *("min_tokens", "n", "stream"),
)


@dataclass(frozen=True)
class Message:
    endpoint: Endpoint
    body: Mapping[str, Any]


@dataclass
class Server:
    send: Callable[[Message], Reply]
    model: str
    vocabulary: int = design.USUAL_VOCABULARY
    habits: dict[Endpoint, Habits] = field(default_factory=dict)
    """For each endpoint that works."""
    shown_base: str = ""
    key_variable: str = ""
    hide_key: Callable[[str], str] = str
    shows_every_round: bool = False

    def __call__(self, message: Message) -> Reply:
        return self.send(message)

    def message(self, endpoint: Endpoint, prompt: str, fields: Mapping[str, Any]) -> Message:
        chat = {"messages": [{"role": "user", "content": prompt}]}
        asked = chat if endpoint == "chat" else {"prompt": prompt}
        return Message(endpoint, {"model": self.model, **asked, **fields})

    def admitted(self, request: Request) -> Request:
        """The request without the extensions that only the other endpoint honours."""
        habits = self.habits[request.endpoint]
        return request.without(*(name for name in EXTENSIONS if not habits.honours(name)))

    def message_for(self, request: Request, round_number: int = 0) -> Message:
        habits, given = self.habits[request.endpoint], request.given
        fields: dict[str, Any] = {"max_tokens": request.max_tokens}
        fields |= {"temperature": request.temperature, "top_p": 1, **habits.neutral}
        if request.letter == design.WIDE:  # A default may be too large for the survey to see.
            fields["top_k"] = habits.no_top_k
        fields |= {name: given[name] for name in _PASSED_AS_THEY_ARE if name in given}
        if request.repetition_penalty is not None:
            fields[habits.repetition_name] = request.repetition_penalty
        if request.logit_bias:
            ids = design.token_ids(self.vocabulary)
            fields["logit_bias"] = {
                str(ids[token.encode()]): _plain(bias) for token, bias in request.logit_bias
            }
        if request.seed is not None:
            fields["seed"] = request.seed + SEED_STEP * round_number
        elif habits.same_without_seed:
            fields["seed"] = 1 + secrets.randbelow(2**30)
        if request.stop:  # The API has two spellings.
            fields["stop"] = list(request.stop) if request.stop[1:] else request.stop[0]
        if request.stream and habits.streams_usage:
            fields["stream_options"] = {"include_usage": True}
        if request.calls_tools:
            fields["tools"] = design.TOOLS
        fields |= _log_prob_fields(request) | _format_fields(request)
        plain = {name: _plain(value) for name, value in fields.items()}
        return self.message(request.endpoint, request.prompt, plain)

    def in_rounds(self, commands: Sequence[str]) -> str:
        """One command for all of a request's rounds. Usually the first stands for the others."""
        if not self.shows_every_round or len(commands) == 1:
            return commands[0]
        if len(set(commands)) == 1:
            return f"for _ in $(seq {len(commands)}); do {commands[0]}; done"
        return "\n".join(commands)

    def curl(self, message: Message) -> str:
        body = {**message.body, "model": self.hide_key(self.model)}
        words = ["curl", "-s", self.shown_base + PATHS[message.endpoint]]
        if "[" in self.shown_base:  # curl would read an IPv6 address as a range.
            words.insert(2, "-g")
        key = f' -H "Authorization: Bearer ${self.key_variable}"' if self.key_variable else ""
        data = ["--json", json.dumps(body, separators=(",", ":"))]
        return f"{shlex.join(words)}{key} {shlex.join(data)}"


def _plain(value: Any) -> Any:
    """A whole number is sent as users type it, whether or not the case went through a file."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _log_prob_fields(request: Request) -> dict[str, Any]:
    if request.logprobs is None:
        return {}
    if request.endpoint == "completions":
        return {"logprobs": request.logprobs}
    return {"logprobs": True} | ({"top_logprobs": request.logprobs} if request.logprobs else {})


def _format_fields(request: Request) -> dict[str, Any]:
    if request.format == formats.ANY_OBJECT:
        return {"response_format": {"type": "json_object"}}
    if request.schema is None:
        return {}
    schema = {"name": "x", "strict": True, "schema": request.schema}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}
