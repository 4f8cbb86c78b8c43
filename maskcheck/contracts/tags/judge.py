"""Holds each prefix of each text against the structural tag."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from maskcheck.batch.vocabulary import abridged, quote
from maskcheck.contracts.tags.call import End, Followed, Outcome
from maskcheck.contracts.tags.case import TagCase, Tokens, grammar_of, parse_tag
from maskcheck.contracts.tags.values import standing
from maskcheck.kit import Fault, Judgement, Scope, Tested
from maskcheck.oracle.structural_tag import Literal, Sentence, Value
from maskcheck.oracle.tagged_text import Misfit, Miss, Reading

SEPARATORS, COMPACT, SPACED = "separators", "compact", "spaced"
_SHOWN = 200


@dataclass(frozen=True)
class Prefixes:
    """The lengths of those prefixes of a text that are right outputs."""

    allowed: frozenset[int]
    furthest_miss: Miss | None


@functools.lru_cache(maxsize=2**13)
def allowed_prefixes(tag: str, text: bytes) -> Prefixes:
    def misfit(part: Value, piece: bytes) -> Misfit | None:
        found = standing(part.schema, piece)
        return None if found.is_allowed else Misfit(found.breaches)

    reading = Reading(text, misfit, lambda part: grammar_of(part).permitted, strict=False)
    allowed = frozenset(reading.ends(parse_tag(tag), {0}))
    # A tag that could have followed, where the output might also have ended, explains nothing.
    telling = [miss for miss in reading.misses if miss.position >= max(allowed, default=0)]
    return Prefixes(allowed, max(telling, key=lambda miss: miss.position, default=None))


@functools.lru_cache(maxsize=2**13)
def owed_prefixes(tag: str, text: bytes, separators: str) -> frozenset[int]:
    def misfit(part: Value, piece: bytes) -> Misfit | None:
        found = standing(part.schema, piece)
        is_spelled_so = found.is_spaced if separators == SPACED else found.is_compact
        return None if found.is_owed and is_spelled_so else Misfit()

    reading = Reading(text, misfit, lambda part: grammar_of(part).owed, strict=True)
    return frozenset(reading.ends(parse_tag(tag), {0}))


def offsets(tokens: Tokens) -> list[int]:
    """The length of the text after each number of tokens."""
    return [0, *itertools.accumulate(map(len, tokens))]


def judge(
    case: TagCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    rows = sorted(range(len(outcome.followed)), key=lambda row: len(case.texts[row]))
    # Both conventions fit a target that takes both spellings, and a loss of a compact text would
    # then be excused as one of a target that wants spaces.
    is_compact = conventions[SEPARATORS] == COMPACT or _finishes_a_compact_text(case, outcome)
    separators = COMPACT if is_compact else SPACED
    for row in rows:
        tokens, followed = case.texts[row], outcome.followed[row]
        yield from _judge_stops(case.tag, tokens, followed, row)
        yield from _judge_losses(case.tag, tokens, followed, row, separators)
        yield from _judge_state(tokens, followed, row)


def _finishes_a_compact_text(case: TagCase, outcome: Outcome) -> bool:
    """One that would have had a space in the other spelling."""
    for tokens, followed in zip(case.texts, outcome.followed, strict=False):
        if len(tokens) in followed.may_stop:
            text = b"".join(tokens)
            compact, spaced = (owed_prefixes(case.tag, text, way) for way in (COMPACT, SPACED))
            if len(text) in compact - spaced:
                return True
    return False


def wrong_stops(tag: str, tokens: Tokens, followed: Followed) -> list[int]:
    """The numbers of tokens after which the output could stop, and must not."""
    allowed, lengths = allowed_prefixes(tag, b"".join(tokens)).allowed, offsets(tokens)
    return sorted(count for count in followed.may_stop if lengths[count] not in allowed)


def _judge_stops(tag: str, tokens: Tokens, followed: Followed, row: int) -> Judgement:
    if followed.may_stop:
        yield Tested("sound")
    if wrong := wrong_stops(tag, tokens, followed):
        output = tokens[: wrong[0]]
        kind, reason = _why_not(tag, b"".join(output))
        sentence = f"The masks let {_shown(output)} finish, {reason}."
        yield Fault("sound", sentence, (_cut(output),), kind, row)


def _why_not(tag: str, text: bytes) -> tuple[str, str]:
    """The kind of the fault, and the end of a sentence on it."""
    miss = allowed_prefixes(tag, text).furthest_miss
    if miss is None:
        return "frame", "which goes on after the end"
    if isinstance(miss.part, Value) and miss.breaches:
        breach = miss.breaches[0]
        place = f"{breach.keyword} ({breach.pointer}) in {miss.part.label!r}"
        return breach.keyword, f"which breaks {place}: {breach.reason:.{_SHOWN}}"
    if isinstance(miss.part, Value):
        return "frame", f"where {miss.part.label!r} has no whole JSON value"
    if isinstance(miss.part, Sentence):
        return "frame", f"where nothing matches {miss.part.source!r:.{_SHOWN}}"
    if isinstance(miss.part, Literal):
        return "frame", f"where {quote(miss.part.text):.{_SHOWN}} is missing or incomplete"
    return "excluded", "whose free text holds an excluded string"


def _judge_losses(
    tag: str, tokens: Tokens, followed: Followed, row: int, separators: str
) -> Judgement:
    owed, lengths = owed_prefixes(tag, b"".join(tokens), separators), offsets(tokens)
    finishes = [count for count, length in enumerate(lengths) if length in owed]
    if finishes:
        yield Tested("complete")
    # A rejected token is a fault of its own.
    reach = followed.accepted if followed.end is End.REJECTED else len(tokens)
    lost = [count for count in finishes if count <= reach and count not in followed.may_stop]
    if not lost:
        return
    output, done = tokens[: lost[0]], followed.accepted
    if len(output) > done:
        kind, masked = "token", f"token {done + 1}, {quote(tokens[done])}, is masked"
    else:
        kind, masked = "stop", "the stop token is masked"
    sentence = f"{_shown(output)} is valid, but cannot be generated: {masked}."
    yield Fault("complete", sentence, (_cut(output),), kind, row)


def _judge_state(tokens: Tokens, followed: Followed, row: int) -> Iterator[Fault | Tested]:
    done = tokens[: followed.accepted]
    yield Tested("live")
    if followed.end is End.REJECTED:
        token = quote(tokens[followed.accepted])
        sentence = f"After {_shown(done)}, the token {token} is allowed, but then rejected."
        yield Fault("live", sentence, (_cut(done),), "rejected", row)
    elif followed.end is End.DEAD_END:
        sentence = f"After {_shown(done)}, no token is allowed."
        yield Fault("live", sentence, (_cut(done),), "dead-end", row)
    elif done:
        yield Tested("rollback")
    if (kept := followed.changed_by_rollback) is not None:
        sentence = (
            f"After a rollback from {_shown(done)} to {_shown(done[:kept])}, "
            "the mask is not what it was there."
        )
        yield Fault("rollback", sentence, (_cut(done),), row=row)


def _shown(tokens: Tokens) -> str:
    words = quote(b"".join(tokens))
    return words if len(words) <= _SHOWN else f"{words[: _SHOWN // 2]} ... {words[-_SHOWN // 2 :]}"


def _cut(tokens: Tokens) -> str:
    return f"tokens: {' '.join(abridged([quote(token) for token in tokens], 24)) or 'none'}"
