"""Judges all that came back when one request was sent in one way."""

import dataclasses
import json
from collections.abc import Generator, Sequence

from maskcheck.contracts.servers.call import Sending
from maskcheck.contracts.servers.case import Request
from maskcheck.contracts.servers.judge import text
from maskcheck.contracts.servers.judge.draws import IGNORED, judge_draws
from maskcheck.contracts.servers.judge.expected import Setting
from maskcheck.contracts.servers.judge.log_probs import judge_log_probs
from maskcheck.contracts.servers.reply import Answer, Choice, Failure
from maskcheck.kit import RUNS, Fault, Judgement, Tested, impact
from maskcheck.probe import design


def judge_sending(sending: Sending, setting: Setting) -> list[Fault | Tested]:
    said = _judge_replies(sending, setting)
    return [
        dataclasses.replace(one, command=sending.command) if isinstance(one, Fault) else one
        for one in said
    ]


def drawn(request: Request, choice: Choice) -> list[str]:
    """The tokens that a choice drew from its row."""
    if request.allowed:
        return list(json.loads(choice.text)["x"])
    tokens = design.split(choice.text)
    has_ended = request.letter == design.ENDING and len(tokens) < request.max_tokens
    return [*tokens, design.END] if has_ended else tokens


def _judge_replies(sending: Sending, setting: Setting) -> Judgement:
    request = sending.request
    for reply in sending.replies:
        if isinstance(reply, Failure):
            kind, harm = ("broke-off", None) if reply.broke_off else ("error", impact.DEAD_REQUEST)
            yield Fault(RUNS.name, reply.sentence, kind=kind, impact=harm)
    answers = [reply for reply in sending.replies if isinstance(reply, Answer)]
    said = [one for answer in answers for one in _judge_answer(request, answer, setting)]
    yield from _first_of_each_kind(said)

    is_readable = not (request.allowed and any(isinstance(one, Fault) for one in said))
    if answers and request.tokens and not request.format and is_readable:
        rounds = [[drawn(request, choice) for choice in answer.choices] for answer in answers]
        yield from judge_draws(request, rounds, setting)


def _first_of_each_kind(said: Sequence[Fault | Tested]) -> Judgement:
    """The runner weighs conventions by the number of faults, which must not grow with rounds."""
    yield from (one for one in said if isinstance(one, Tested))
    faults = [one for one in reversed(said) if isinstance(one, Fault)]
    yield from {(fault.property, fault.kind): fault for fault in faults}.values()


def _judge_answer(request: Request, answer: Answer, setting: Setting) -> Judgement:
    came, asked = len(answer.choices), request.n or 1
    if asked > 1:
        yield Tested("n")
    if came != asked:
        sentence = f"The number of choices is {came}, and should be {asked}."
        yield Fault("n", sentence, kind=IGNORED if came == 1 else "")
    counts = []
    for choice in answer.choices:
        counts.append((yield from _judge_choice(request, choice, setting)))
    if all(counts) and (setting.habits.streams_usage or not request.stream):
        fewest, most = map(sum, zip(*filter(None, counts), strict=True))
        yield from _judge_usage(request, answer, fewest, most)


def _judge_choice(
    request: Request, choice: Choice, setting: Setting
) -> Generator[Fault | Tested, None, tuple[int, int] | None]:
    if request.schema is not None:
        yield from text.judge_format(request, choice)
        return None
    if request.calls_tools:
        return (yield from text.judge_tool_calls(request, choice))
    if request.letter in design.SCRIPTS:
        return (yield from text.judge_script(request, choice))
    if request.logprobs is not None:
        yield from judge_log_probs(request, design.split(choice.text), choice.scores, setting)
    return (yield from text.judge_row(request, choice))


def _judge_usage(request: Request, answer: Answer, fewest: int, most: int) -> Judgement:
    yield Tested("usage")
    usage, prompt = answer.usage, len(request.prompt)
    if usage is None:
        yield Fault("usage", "The answer has no usage.", kind=IGNORED)
    elif not fewest <= usage.completion <= most:
        right = fewest if fewest == most else f"{fewest} to {most}"
        sentence = f"completion_tokens is {usage.completion}, and should be {right}."
        yield Fault("usage", sentence, kind="choices" if len(answer.choices) > 1 else "completion")
    # A server may add a start token. How it writes tools into the prompt is its own affair.
    elif not request.calls_tools and usage.prompt not in (prompt, prompt + 1):
        sentence = f"prompt_tokens is {usage.prompt}, and should be {prompt}."
        yield Fault("usage", sentence, kind="prompt")
    elif usage.total != usage.prompt + usage.completion:
        sentence = f"total_tokens is {usage.total}, and not the sum of the other two counts."
        yield Fault("usage", sentence, kind="total")
