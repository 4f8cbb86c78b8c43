"""Judges each request alone. What is right alone is the control for a stream, and for company."""

import dataclasses
from collections.abc import Mapping, Sequence

from maskcheck.contracts.servers.axes import PRECISION
from maskcheck.contracts.servers.call import Outcome, Sending, Trial
from maskcheck.contracts.servers.case import ServerCase
from maskcheck.contracts.servers.judge.answers import drawn, judge_sending
from maskcheck.contracts.servers.judge.draws import is_unlikely
from maskcheck.contracts.servers.judge.expected import Setting
from maskcheck.contracts.servers.own.call import Recited
from maskcheck.contracts.servers.own.judge import judge_recital
from maskcheck.contracts.servers.reply import Answer, quoted
from maskcheck.kit import Fault, Judgement, Scope, Tested


def judge(
    case: ServerCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    if isinstance(outcome, Recited):
        assert case.recital is not None
        yield from judge_recital(case.recital, outcome)
        return
    for index, trial in enumerate(outcome):
        setting = Setting(trial.habits, conventions, PRECISION.working(scope))
        for said in _judge_trial(case, trial, setting):
            yield dataclasses.replace(said, row=index) if isinstance(said, Fault) else said


def _judge_trial(case: ServerCase, trial: Trial, setting: Setting) -> Judgement:
    said = judge_sending(trial.alone, setting)
    if trial.again and not _faults(said):
        said += _judge_repeat(trial.alone, trial.again, setting)
    if trial.streamed and not _faults(said):
        said += _against_control(trial.alone, trial.streamed, setting, "stream", "as a stream")
    if trial.in_company and not _faults(said):
        name = "beside-others" if case.at_once else "after-others"
        manner = name.replace("-", " the ")
        said += _against_control(trial.alone, trial.in_company, setting, name, manner)
    yield from said


def _faults(said: Sequence[Fault | Tested]) -> list[Fault]:
    return [one for one in said if isinstance(one, Fault)]


def _answer_pairs(first: Sending, second: Sending) -> list[tuple[Answer, Answer]]:
    pairs = zip(first.replies, second.replies, strict=False)
    return [(a, b) for a, b in pairs if isinstance(a, Answer) and isinstance(b, Answer)]


def _difference(first: Sending, second: Sending) -> tuple[str, str] | None:
    for pair in _answer_pairs(first, second):
        expected, came = ([_whole(choice.text) for choice in answer.choices] for answer in pair)
        if expected != came:
            return f"expected: {quoted(expected)}", f"came: {quoted(came)}"
    return None


def _whole(text: str) -> str:
    """A character that the limit cuts may be dropped or replaced."""
    return text.rstrip("\N{REPLACEMENT CHARACTER}")


def _judge_repeat(first: Sending, again: Sending, setting: Setting) -> Judgement:
    request = first.request
    if request.temperature == 0:
        return
    if details := _difference(first, again):
        sentence = "The same request with the same seed got another answer."
        yield Fault("seed", sentence, details, command=f"{first.command}; {again.command}")
    for answer, _ in _answer_pairs(first, again):
        if is_unlikely(request, drawn(request, answer.choices[0]), setting):
            yield Tested("seed")


def _against_control(
    control: Sending, varied: Sending, setting: Setting, name: str, manner: str
) -> Judgement:
    request = control.request
    if _answer_pairs(control, varied):
        yield Tested(name)
    lead = f"The answer to {request.prompt!r} is right by itself, but not {manner}."
    if faults := _faults(judge_sending(varied, setting)):
        first = faults[0]
        sentence, kind = f"{lead} {first.sentence}", first.property
        yield dataclasses.replace(first, property=name, sentence=sentence, kind=kind)
        return
    # Greedy decoding may break a tie either way, and the oracle has judged all its other steps.
    has_one_answer = request.repeats_itself and (request.temperature or not request.tokens)
    if has_one_answer and not request.calls_tools and (details := _difference(control, varied)):
        yield Fault(name, lead, details, "differs", command=varied.command)
