"""Holds the texts that a server let through, or stopped, against the user's constraint."""

import dataclasses
import functools

from maskcheck.constraints.verdict.faults import judge_texts
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.constraints.verdict.readings import shown
from maskcheck.contracts.servers.own.call import Recited
from maskcheck.contracts.servers.own.case import Recital
from maskcheck.contracts.servers.own.reciter import Offered
from maskcheck.contracts.servers.reply import Failure
from maskcheck.kit import RUNS, Fault, Judgement, Tested

SOUND, COMPLETE = "sound", "complete"
_NOUNS = {"gbnf": "grammar", "lark": "grammar", "regex": "regex", "choice": "list of choices"}


def answered(recited: Recited) -> list[Offered]:
    return [one for one in recited.offered if not isinstance(one.reply, Failure)]


def as_schema_outcome(schema: str, recited: Recited) -> Outcome:
    attempts = (
        Attempt(one.text, "finished" if one.is_finished else "blocked", one.reached)
        for one in answered(recited)
    )
    return Outcome(schema, tuple(attempts), recited.refusal)


def judge_recital(recital: Recital, recited: Recited) -> Judgement:
    for one in recited.offered:
        if isinstance(one.reply, Failure):
            yield Fault(RUNS.name, one.reply.sentence, command=one.command)
    if recital.notation == "schema":
        yield from _judge_schema(recital.source, recited)
    else:
        by_length = sorted(answered(recited), key=lambda one: (not one.text, len(one.text)))
        for said in map(functools.partial(_judge_sentence, recital), by_length):
            yield from said


def _judge_schema(schema: str, recited: Recited) -> Judgement:
    offered = answered(recited)
    for said in judge_texts(as_schema_outcome(schema, recited)):
        # To a server's user, an answer that is not JSON is one more that breaks the schema.
        if isinstance(said, Tested):
            yield Tested(*(SOUND if name == "json" else name for name in said.properties))
        else:
            assert said.row is not None
            name = SOUND if said.property == "json" else said.property
            yield dataclasses.replace(said, property=name, command=offered[said.row].command)


def _judge_sentence(recital: Recital, offered: Offered) -> Judgement:
    grammar, text, noun = recital.grammar, offered.text, _NOUNS[recital.notation]
    if not grammar.permitted.contains(text):
        yield Tested(SOUND)
        if offered.is_finished:
            sentence = f"The server lets {shown(text)} finish, which the {noun} does not match."
            yield Fault(SOUND, sentence, command=offered.command)
    # A matcher with a greedy lexer rightly loses some sentences.
    elif grammar.owed.contains(text) and (offered.is_finished or grammar.greedy.contains(text)):
        yield Tested(COMPLETE)
        if not offered.is_finished:
            sentence = f"{shown(text)} matches the {noun}, but cannot be generated."
            details = (f"came: {shown(offered.came)}",)
            yield Fault(COMPLETE, sentence, details, command=offered.command)
