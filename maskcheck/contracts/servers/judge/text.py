"""Whether one choice has the text, the length and the finish reason that it should.

Each judge returns the fewest and the most tokens that the choice may count in `usage`.
"""

import json
from collections.abc import Collection, Generator
from typing import Any

from maskcheck.contracts.servers.case import Request
from maskcheck.contracts.servers.reply import Choice, quoted
from maskcheck.kit import Fault, Judgement, Tested, impact
from maskcheck.oracle import json_text
from maskcheck.oracle.ending import ending_of
from maskcheck.probe import design

Counted = Generator[Fault | Tested, None, tuple[int, int] | None]
"""None where the choice is wrong, so that its count says nothing more."""


def _contrast(expected: object, came: object) -> tuple[str, str]:
    return f"expected: {quoted(expected)}", f"came: {quoted(came)}"


def _finish(choice: Choice, right: Collection[str]) -> Judgement:
    yield Tested("finish-reason")
    if choice.finish_reason not in right:
        reasons = " or ".join(map(quoted, sorted(right)))
        sentence = f"The finish reason is {quoted(choice.finish_reason)}, and should be {reasons}."
        yield Fault("finish-reason", sentence, (f"text: {quoted(choice.text)}",))


def judge_row(request: Request, choice: Choice) -> Counted:
    count, limit = len(design.split(choice.text)), request.max_tokens
    may_end = request.letter == design.ENDING
    yield Tested("max-tokens")
    if count > limit or (count < limit and not may_end):
        sentence = f"The answer has {count} tokens, and should have {limit}."
        details = (f"came: {quoted(choice.text)}, finish reason {quoted(choice.finish_reason)}",)
        yield Fault("max-tokens", sentence, details, "more" if count > limit else "fewer")
        return None
    if not may_end:
        yield from _finish(choice, ["length"])
        return count, count
    # A server may count the end token or not, towards the limit and in its usage.
    yield from _finish(choice, ["stop"] if count + 1 < limit else ["stop", "length"])
    return count, count + 1


def judge_script(request: Request, choice: Choice) -> Counted:
    pieces = design.SCRIPTS[request.letter].pieces
    ending = ending_of(pieces, request.stop, request.max_tokens)
    is_cut = request.max_tokens < len(pieces)
    subject = "stop" if request.stop else "text"
    yield Tested(subject)
    text = choice.text.rstrip("\N{REPLACEMENT CHARACTER}") if is_cut else choice.text
    # A chat server that parses its answers may take white space off the end.
    trimmed = {right.rstrip() for right in ending.texts} if request.endpoint == "chat" else set()
    if text not in ending.texts | trimmed:
        details = _contrast(min(ending.texts), choice.text)
        if inside := [stop for stop in request.stop if stop in text]:
            sentence = f"The answer holds the stop string {quoted(inside[0])}."
            yield Fault(subject, sentence, details, "returned")
        else:
            yield Fault(subject, "The answer is not the text that the model gave.", details)
        return None
    yield from _finish(choice, ending.reasons)
    if request.stop:
        # It may count only what it returned, or also what it drew before it saw the stop string.
        size = len(text.encode())
        returned = sum(len(b"".join(pieces[: n + 1])) <= size for n in range(len(pieces)))
        return returned, min(request.max_tokens, len(pieces) + 1)
    return ending.tokens, min(request.max_tokens, ending.tokens + 1)


def judge_tool_calls(request: Request, choice: Choice) -> Counted:
    script = design.SCRIPTS[request.letter]
    yield Tested("tool-calls")
    calls = [(call.name, _parsed(call.arguments)) for _, call in sorted(choice.calls.items())]
    if calls != list(script.calls):
        details = _contrast(script.calls, calls or choice.text)
        yield Fault("tool-calls", "The tool calls are not those that the model made.", details)
        return None
    if choice.text.strip():
        sentence = "A part of a tool call came as text too."
        yield Fault("tool-calls", sentence, _contrast("", choice.text), "leak")
    yield from _finish(choice, ["tool_calls"])
    return len(script.pieces), len(script.pieces) + 1


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def judge_format(request: Request, choice: Choice) -> Judgement:
    import jsonschema  # It takes a while, and `maskcheck list` needs none.

    def fault(sentence: str, kind: str) -> Fault:
        details = (f"came: {quoted(choice.text)}",)
        return Fault("response-format", sentence, details, kind, impact=impact.FORBIDDEN_TOKEN)

    # A walk may run into the limit, which the API allows. A guided row has room to end.
    if choice.finish_reason == "length" and not request.allowed:
        if choice.text.lstrip()[:1] not in ("{", ""):
            yield fault("The answer does not start as an object does.", "not-json")
        return
    try:
        json_text.parse(choice.text.encode(errors="replace"))  # Python's own also takes NaN.
        value = json.loads(choice.text)
    except json_text.Undecided:
        return
    except ValueError:
        yield fault("The answer is not JSON.", "not-json")
        return
    if not isinstance(value, dict):
        yield fault("The answer is not a JSON object.", "not-json")
        return
    yield Tested("response-format")
    assert request.schema is not None
    for error in jsonschema.Draft202012Validator(request.schema).iter_errors(value):
        keyword = str(error.validator)
        broken = quoted({keyword: error.validator_value})
        yield fault(f"The answer breaks {broken} of its schema.", keyword)
        return
