"""Simpler versions of grammar-matcher and guided-decoder cases, boldest first."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from maskcheck.batch.shrink import without_runs
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.guided import (
    BROKEN_GRAMMAR,
    Admit,
    Finish,
    Schedule,
    Step,
    Turn,
)
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase
from maskcheck.notations import read
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Seq, Text

T = TypeVar("T")
_MANY = 16


def _without_some(items: tuple[T, ...]) -> Iterator[tuple[T, ...]]:
    """`items` less a long run if there are many, and then less each one."""
    if len(items) > _MANY:
        yield from (tuple(items[index] for index in left) for left in without_runs(len(items), 8))
    elif len(items) > 2:
        yield items[: len(items) // 2]
    for index in reversed(range(len(items))):
        yield items[:index] + items[index + 1 :]


def _with_one(items: tuple[T, ...], simpler: Callable[[T], Iterator[T]]) -> Iterator[tuple[T, ...]]:
    for index, item in enumerate(items):
        for other in simpler(item):
            yield (*items[:index], other, *items[index + 1 :])


def _expressions(expr: Expr) -> Iterator[Expr]:
    match expr:
        case Text(text) if len(text) > 1:
            yield from (Text(text[:-1]), Text(text[1:]))
        case Chars(ranges, negated):
            yield from (Text(low) for low, _ in ranges[:1] if not negated)
            yield from (Chars(fewer, negated) for fewer in _without_some(ranges) if fewer)
        case Seq(items) | Alt(items):
            yield from items
            yield from (type(expr)(fewer) for fewer in _without_some(items) if len(fewer) > 1)
            yield from map(type(expr), _with_one(items, _expressions))
        case Repeat(item, least, most):
            yield item
            if least > 1 or (most or 0) > 1:
                yield Repeat(item, 0, None)
            yield from (Repeat(other, least, most) for other in _expressions(item))


def _grammars(grammar: str) -> Iterator[str]:
    rules = ebnf.parse(grammar)
    options = [{**rules, name: other} for name in rules for other in _expressions(rules[name])]
    helpers = [name for name in rules if "root" not in {name, *ebnf.reachable(rules, rules[name])}]
    for option in [*({**rules, "root": rules[name]} for name in helpers), rules, *options]:
        used = {"root", *ebnf.reachable(option, Ref("root"))}
        kept = {name: body for name, body in option.items() if name in used}
        # A recursive helper that becomes the root is still used, and makes nothing simpler.
        if (text := ebnf.render(kept)) != ebnf.render(rules) and (
            option in options or len(kept) < len(rules)
        ):
            yield text


def _plain_grammars(grammar: str) -> Iterator[str]:
    """Those on which matchers still agree, so that a decoder is never blamed for a convention."""
    rules = ebnf.parse(grammar)
    for text in _grammars(grammar):
        new = ebnf.parse(text)
        repeated = [part.item for part in ebnf.walk(new["root"]) if isinstance(part, Repeat)]
        same_helpers = all(body == rules[name] for name, body in new.items() if name != "root")
        if same_helpers and not any(isinstance(item, Repeat) for item in repeated):
            yield text


def _vocabularies(words: Vocabulary, used: set[int]) -> Iterator[tuple[Vocabulary, dict[int, int]]]:
    """Each comes with the new id of every token in `used`."""
    count, stops = len(words.tokens), words.stop_tokens
    spare = [token for token in range(words.size) if token not in used and token != stops[0]]
    blank = {token for token in spare if token >= count or not words.tokens[token]}
    padding = {token for token in blank if token >= count}
    spelled = tuple(token for token in spare if token not in blank)
    some_spelled = (set(spelled).difference(left) for left in _without_some(spelled))
    first_blank = set(sorted(blank)[:1])
    for gone in itertools.chain([set(spare), blank, padding], some_spelled, [first_blank]):
        if not gone:
            continue
        left = [token for token in range(words.size) if token not in gone]
        ids = {token: new for new, token in enumerate(left)}
        tokens = tuple(words.tokens[token] for token in left if token < count)
        yield Vocabulary(tokens, tuple(ids[t] for t in stops if t in ids), len(left)), ids
    for tokens in _with_one(words.tokens, _spellings):
        if all(tokens[stop] == words.tokens[stop] for stop in stops):
            yield replace(words, tokens=tokens), {token: token for token in used}


def _spellings(text: bytes) -> Iterator[bytes]:
    if len(text) > 1:
        yield from (text[:-1], text[1:])


def matcher_cases(case: MatcherCase) -> Iterator[MatcherCase]:
    if len(case.steps) > 1:
        yield replace(case, steps=())
    yield from (replace(case, steps=steps) for steps in _without_some(case.steps))
    used = {step.token for step in case.steps if isinstance(step, Accept)}
    for words, ids in _vocabularies(case.vocabulary, used):
        steps = tuple(Accept(ids[s.token]) if isinstance(s, Accept) else s for s in case.steps)
        yield replace(case, vocabulary=words, steps=steps)
    if not case.given:
        simpler = _grammars(case.grammar) if case.notation == "gbnf" else _shorter_texts(case)
        yield from (replace(case, grammar=grammar) for grammar in simpler)


def _shorter_texts(case: MatcherCase) -> Iterator[str]:
    """The grammar less a run of its characters, where that leaves a grammar."""
    text = case.grammar
    for length in range(min(len(text) - 1, _MANY), 0, -1):
        for start in range(len(text) - length + 1):
            shorter = text[:start] + text[start + length :]
            with contextlib.suppress(ebnf.Unreadable):
                if read(shorter, case.notation).owed.all_finish:
                    yield shorter


def _turns(turn: Turn) -> Iterator[Turn]:
    if turn.banned:
        yield replace(turn, banned=())
    for drafts in _without_some(turn.drafts):
        yield replace(turn, drafts=drafts, agree=min(turn.agree, len(drafts)))
    if turn.agree:
        yield replace(turn, agree=turn.agree - 1)


def _events(event: Admit | Step | Finish) -> Iterator[Admit | Step | Finish]:
    if isinstance(event, Admit) and event.grammar is not None:
        yield Admit(event.slot, None)
        if event.grammar != BROKEN_GRAMMAR:
            yield from (Admit(event.slot, grammar) for grammar in _plain_grammars(event.grammar))
    elif isinstance(event, Step):
        yield from (replace(event, turns=turns) for turns in _without_some(event.turns))
        if event.drafting:
            yield replace(event, drafting=False)
        yield from (replace(event, turns=turns) for turns in _with_one(event.turns, _turns))


def _in_slots(case: Schedule, slots: tuple[int, ...]) -> Schedule:
    """Only what happens in `slots`, which are numbered afresh."""
    events: list[Admit | Step | Finish] = []
    for event in case.events:
        if isinstance(event, Step):
            turns = [replace(t, slot=slots.index(t.slot)) for t in event.turns if t.slot in slots]
            events += [replace(event, turns=tuple(turns))] * bool(turns)
        elif event.slot in slots:
            events.append(replace(event, slot=slots.index(event.slot)))
    return replace(case, events=tuple(events))


def _renumbered(turn: Turn, ids: dict[int, int]) -> Turn:
    """An id that is out of range stays so, since no vocabulary grows."""
    token, *drafts = (ids.get(token, token) for token in (turn.token, *turn.drafts))
    return replace(
        turn, token=token, drafts=tuple(drafts), banned=tuple(ids[t] for t in turn.banned)
    )


def schedules(case: Schedule) -> Iterator[Schedule]:
    if case.slots > 1:
        yield from (_in_slots(case, slots) for slots in _without_some(tuple(range(case.slots))))
    yield from (replace(case, events=events) for events in _without_some(case.events))
    yield from (replace(case, events=events) for events in _with_one(case.events, _events))
    used = {token for turn in case.turns for token in (turn.token, *turn.drafts, *turn.banned)}
    for words, ids in _vocabularies(case.vocabulary, used):
        if all(len(turn.banned) < words.size for turn in case.turns):
            events = [
                replace(event, turns=tuple(_renumbered(turn, ids) for turn in event.turns))
                if isinstance(event, Step)
                else event
                for event in case.events
            ]
            yield Schedule(words, tuple(events))
