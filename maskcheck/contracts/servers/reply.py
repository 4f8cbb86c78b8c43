"""What a server answered, as plain data, read from a whole answer or from a stream's events."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
_LONGEST_QUOTE = 160


@dataclass(frozen=True)
class Score:
    """The log-prob that came with one token."""

    token: str
    log_prob: float
    top: tuple[tuple[str, float], ...]


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""


@dataclass
class Choice:
    text: str = ""
    finish_reason: str | None = None
    scores: list[Score] = field(default_factory=list)
    calls: dict[int, ToolCall] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    prompt: int
    completion: int
    total: int


@dataclass(frozen=True)
class Answer:
    choices: tuple[Choice, ...]
    usage: Usage | None


@dataclass(frozen=True)
class Refusal:
    """The server said that it does not take this request."""

    status: int
    message: str


@dataclass(frozen=True)
class Failure:
    """The server took the request, and gave no answer that a client could use."""

    sentence: str
    broke_off: bool = False


Reply = Answer | Refusal | Failure


class Malformed(ValueError):
    """The answer is not in the API's format."""


def quoted(text: object) -> str:
    """A server's words on one line of ASCII, so that they stay text wherever they are shown."""
    spelled = json.dumps(text)
    return spelled if len(spelled) <= _LONGEST_QUOTE else spelled[:_LONGEST_QUOTE] + "..."


def read_answer(events: Iterable[Any], *, streamed: bool) -> Answer:
    """Adds up the events of a stream as a client does. A whole answer is one event."""
    choices: dict[int, Choice] = defaultdict(Choice)
    usage = None
    for event in events:
        if error := _field(event, "error", object, None):
            raise Malformed(f"it holds the error {quoted(error)}")
        for position, part in enumerate(_field(event, "choices", list, [])):
            index = _field(part, "index", int, position)
            if index in choices and not streamed:
                raise Malformed(f"two choices have the index {index}")
            _add(choices[index], part)
        if counts := _field(event, "usage", dict, {}):
            names = ("prompt_tokens", "completion_tokens", "total_tokens")
            usage = Usage(*(_field(counts, name, int, 0) for name in names))
    if not choices:
        raise Malformed("it has no choice")
    return Answer(tuple(choices[index] for index in sorted(choices)), usage)


def _add(choice: Choice, part: Any) -> None:
    message = _field(part, "message", dict, {}) or _field(part, "delta", dict, {})
    choice.text += _field(message, "content", str, "") or _field(part, "text", str, "")
    choice.finish_reason = _field(part, "finish_reason", str, choice.finish_reason)
    choice.scores += _scores(_field(part, "logprobs", dict, {}))
    for position, piece in enumerate(_field(message, "tool_calls", list, [])):
        call = choice.calls.setdefault(_field(piece, "index", int, position), ToolCall())
        function = _field(piece, "function", dict, {})
        call.name += _field(function, "name", str, "")
        call.arguments += _field(function, "arguments", str, "")


def _scores(log_probs: dict[str, Any]) -> Iterator[Score]:
    """Chat has a list of entries, and plain completions have a list for each field."""
    for entry in _field(log_probs, "content", list, []):
        top = tuple(map(_token_and_log_prob, _field(entry, "top_logprobs", list, [])))
        yield Score(*_token_and_log_prob(entry), top)
    tokens, values = (_field(log_probs, name, list, []) for name in ("tokens", "token_logprobs"))
    tops = _field(log_probs, "top_logprobs", list, []) or [None] * len(tokens)
    if not len(tokens) == len(values) == len(tops):
        raise Malformed("the lists of its logprobs differ in length")
    for token, value, others in zip(tokens, values, tops, strict=True):
        pairs = _checked(others or {}, dict, "top_logprobs").items()
        top = tuple((other, _log_prob(its_value)) for other, its_value in pairs)
        yield Score(_checked(token, str, "token"), _log_prob(value), top)


def _token_and_log_prob(entry: Any) -> tuple[str, float]:
    return _field(entry, "token", str, ""), _log_prob(entry.get("logprob"))


def _log_prob(value: Any) -> float:
    if value is None:  # JSON has no -inf.
        return float("-inf")
    if not isinstance(value, int | float) or (isinstance(value, int) and abs(value) > 1e300):
        raise Malformed(f"a logprob is {quoted(value)}")
    return float(value)


def _field(parent: Any, name: str, kind: type[Any], absent: Any) -> Any:
    value = _checked(parent, dict, f"the owner of {name}").get(name)
    return absent if value is None else _checked(value, kind, name)


def _checked(value: Any, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise Malformed(f"{name} is {quoted(value)}")
    return value
