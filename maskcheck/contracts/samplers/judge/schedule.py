"""Judges all that a schedule gave, and adds to each fault its program and its timeline."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from maskcheck.contracts.samplers.call.outcome import Served, Session
from maskcheck.contracts.samplers.call.protocol import PROTOCOL
from maskcheck.contracts.samplers.case import BatchSamplerCase
from maskcheck.contracts.samplers.conventions import for_oracle
from maskcheck.contracts.samplers.judge.chance import Located, judge_chance, judge_seeds
from maskcheck.contracts.samplers.judge.program import program
from maskcheck.contracts.samplers.judge.requests import Follower
from maskcheck.contracts.samplers.judge.timeline import timeline
from maskcheck.kit import RUNS, Ending, Fault, Judgement, Scope, Tested


def judge(
    case: BatchSamplerCase, served: Served, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    """Gives the first fault of each property. One request's fault does not stop the others."""
    for session in (served.batch, *served.alone.values(), *served.unbroken.values()):
        if fault := _cut_short(session):
            yield fault
            break
    failed = set()
    for said in _judge_draws(case, served, conventions):
        if isinstance(said, Tested):
            yield said
        elif said.fault.property not in failed:
            failed.add(said.fault.property)
            sessions = said.sessions
            if sessions[0] is served.batch:  # Its program ends with the wrong answer.
                calls = served.batch.calls[: said.draw.call + 1]
                sessions = (replace(served.batch, calls=calls), *sessions[1:])
            yield replace(
                said.fault,
                row=[draw[:2] for draw in served.batch.draws()].index(said.draw[:2]),
                picture=timeline(served.batch, said.draw),
                program=program(*sessions),
            )


def _cut_short(session: Session) -> Fault | None:
    if session.raised:
        sentence = f"The target raised {session.raised}."
        is_long = any(request.has_a_long_list for request in session.case.requests)
        advice = ("To refuse a list that is too long, raise ValueError in admit.",) * is_long
        return Fault(RUNS.name, sentence, advice, kind=Ending.RAISED, program=program(session))
    if session.unreadable:
        details = ("The protocol is:", *(f"  {line}" for line in PROTOCOL))
        sentence = f"`step` returned {session.unreadable}."
        return Fault("output", sentence, details, program=program(session))
    return None


def _judge_draws(
    case: BatchSamplerCase, served: Served, conventions: Mapping[str, str]
) -> Iterator[Located | Tested]:
    stages, words_span_prompt = for_oracle(conventions), conventions["bad-words"] == "history"
    followers: dict[int, Follower] = {}
    for draw in served.batch.draws():
        if draw.request not in followers:
            request = case.requests[draw.request]
            followers[draw.request] = Follower(case, request, stages, words_span_prompt)
            yield Tested("output")
        for said in followers[draw.request].judge(draw):
            yield Located(said, draw, (served.batch,)) if isinstance(said, Fault) else said
    yield from judge_seeds(served, followers)
    yield from judge_chance(served.batch, followers)
