"""Outputs for a structural tag: right ones through each of its parts, and others one edit away.

Nothing here says which is which. The judge asks the oracle about every prefix of every text.
"""

import functools
import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.constraints.texts.witnesses import plan_for
from maskcheck.contracts.tags.case import grammar_of
from maskcheck.contracts.tags.values import standing
from maskcheck.notations.sentences import Sentences
from maskcheck.oracle import json_text
from maskcheck.oracle.structural_tag import (
    Chain,
    FreeText,
    Literal,
    OneOf,
    Part,
    Repeated,
    Sentence,
    Tolerated,
    Value,
    walk,
)

_PROSE = (b"", b"Hi. ", "caf\u00e9 \u65e5\n".encode())
_LONGEST_FALSE_START = 12
_MOST_PIECES = 400
_MOST_SENTENCES = 6
_PLAIN = re.compile(rb"[ -\[\]-~]*")
"""Printable ASCII without escapes. How else a string may be spelled is for json-schema."""
_STRING_VALUE = re.compile(rb'(?:^|(?<=[:\[,]))"[^"]*"(?!:)')
_OF_ANY_TYPE = (b"1", b'"a"', b"{}", b"[]", b"true", b"null")


@dataclass(frozen=True)
class Piece:
    part: Part
    text: bytes


Output = list[Piece]


@functools.lru_cache(maxsize=256)
def values_for(schema: str) -> tuple[list[bytes], list[bytes]]:
    """Values that the schema owes, the shortest first, and values that break one constraint."""
    texts = dict.fromkeys([*itertools.chain(*plan_for(schema).batches), *_OF_ANY_TYPE])
    standings = {text: standing(schema, text) for text in sorted(texts, key=len)}
    owed = [text for text, found in standings.items() if found.is_owed]
    broken = [text for text, found in standings.items() if found.breaches]
    # A schema may leave no choice, as with a key that is not in English.
    plain_owed = list(filter(_PLAIN.fullmatch, owed))
    return (plain_owed, list(filter(_PLAIN.fullmatch, broken))) if plain_owed else (owed, broken)


@functools.lru_cache(maxsize=256)
def _sentences(part: Sentence) -> list[bytes]:
    covering = filter(None, Sentences(grammar_of(part)).covering())
    return ["".join(pieces).encode() for pieces in itertools.islice(covering, _MOST_SENTENCES)]


class Outputs:
    def __init__(self, root: Part, rng: random.Random) -> None:
        self._root, self._rng = root, rng
        self.parts = list(dict.fromkeys(walk(root)))
        self._inside = {part: set(walk(part)) for part in self.parts}
        free = [part for part in self.parts if isinstance(part, FreeText)]
        self.markers = list(dict.fromkeys(word for part in free for word in _words_of(part)))
        """The triggers and the excluded strings."""

    def through(self, goal: Part | None) -> Output:
        """A short output that has `goal` in it. With None, any output."""
        return list(itertools.islice(self._pieces(self._root, goal), _MOST_PIECES))

    def _pieces(self, part: Part, goal: Part | None) -> Iterator[Piece]:
        choose, is_wanted = self._rng.choice, goal in self._inside[part]
        extra = choose((0, 1, 1, 2)) if goal is None else 0
        match part:
            case Literal(text):
                yield Piece(part, text)
            case Value(schema):
                owed = values_for(schema)[0] or [b"null"]
                yield Piece(part, choose(owed[:4]) if goal is None else owed[0])
            case Sentence():
                yield Piece(part, choose(_sentences(part) or [b""]))
            case Chain(parts):
                for inner in parts:
                    yield from self._pieces(inner, goal)
            case OneOf(parts):
                leading = [inner for inner in parts if goal in self._inside[inner]]
                yield from self._pieces(choose(leading or parts), goal)
            case Repeated(inner, least, most):
                count = max(least + extra, is_wanted)
                for _ in range(count if most is None else min(count, most)):
                    yield from self._pieces(inner, goal)
            case Tolerated():
                yield Piece(part, b"")
            case FreeText(_, triggered, goes_on):
                tags = [inner for _, inner in triggered]
                leading = [inner for inner in tags if goal in self._inside[inner]]
                yield Piece(part, choose(_PROSE))
                for _ in range(max(extra, is_wanted) if tags else 0):
                    yield from self._pieces(choose(leading or tags), goal)
                    if not goes_on:
                        break
                    yield Piece(part, choose(_PROSE))

    def with_each_value(self, part: Value) -> Iterator[tuple[Output, range]]:
        """The values that test each constraint of the part's schema, each with its place."""
        frame = self.through(part)
        before = itertools.takewhile(lambda piece: piece.part is not part, frame)
        start = sum(len(piece.text) for piece in before)
        for value in dict.fromkeys(itertools.chain(*plan_for(part.schema).batches)):
            for output in itertools.islice(_replaced(frame, part, value), 1):
                yield output, range(start, start + len(value))

    def around(self, part: Part) -> Iterator[Output]:
        """An output through the part, and the same with other text in the part's place."""
        frame = self.through(part)
        yield frame
        for text in dict.fromkeys(self._other_texts(part)):
            yield from itertools.islice(_replaced(frame, part, text), 2)

    def _other_texts(self, part: Part) -> Iterator[bytes]:
        match part:
            case Literal(text) if text:
                yield from (b"", text[:-1], text[:-1] + b"?", text + text[-1:], text.swapcase())
            case Value(schema):
                owed, broken = values_for(schema)
                yield from (b"", b"oops", *broken[:1], *broken[-1:])
                yield from (json_text.spaced(value) for value in owed[-1:])
                # A marker in a string is text like any other.
                for marker, value in itertools.product(self._closers_and_markers(), owed[:3]):
                    quoted = json_text.spell(marker.decode().strip())
                    if _PLAIN.fullmatch(quoted) and (found := _STRING_VALUE.search(value)):
                        yield value[: found.start()] + quoted + value[found.end() :]
                # It may be held to another tool's schema.
                others = [one for one in self.parts if isinstance(one, Value) and one is not part]
                for other in others[:1] + others[-1:]:
                    yield from values_for(other.schema)[0][:1]
            case Sentence():
                for text in _sentences(part):
                    yield from (text, text[:-1], text + text[-1:], text + b"?", b"?" + text[1:])
            case FreeText() | Tolerated():
                yield from (*_PROSE, *self.markers[:6])
                for word in _words_of(part)[:4]:
                    # A false start, which the real one may overlap.
                    longest = min(len(word) - 1, _LONGEST_FALSE_START)
                    yield from (word[:length] for length in range(1, longest + 1))
                    yield from (word[:-1], word[:-1] + b" ", word[:1] + word)

    def _closers_and_markers(self) -> list[bytes]:
        literals = [part.text for part in self.parts if isinstance(part, Literal)]
        return [*self.markers[:2], *literals[-1:]]

    def several_tags(self) -> Iterator[Output]:
        """Outputs that are drawn freely, each also with more after it, and with a late mistake."""
        output = self.through(None)
        yield output
        yield [*output, *self.through(None)]
        yield [*output, Piece(self._root, b" x")]
        values = [piece.part for piece in output if isinstance(piece.part, Value)]
        for last in values[-1:]:
            for wrong in values_for(last.schema)[1][:1]:
                yield list(_replaced(output, last, wrong))[-1]

    def twice(self, part: FreeText) -> Output:
        """What follows the first tag decides whether the trigger is still looked for."""
        return [*self.through(part), *self._pieces(part, part)]


def _words_of(part: Part) -> list[bytes]:
    if not isinstance(part, FreeText):
        return []
    return [*(trigger for trigger, _ in part.triggered), *part.excluded]


def _replaced(output: Output, part: Part, text: bytes) -> Iterator[Output]:
    """For each piece of the part, the output with `text` there."""
    for index, piece in enumerate(output):
        if piece.part is part:
            yield [*output[:index], Piece(part, text), *output[index + 1 :]]
