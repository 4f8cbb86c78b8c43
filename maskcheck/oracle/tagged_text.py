"""Which prefixes of a text satisfy a structural tag.

A text is read twice. The generous reading takes all that a right engine may allow, and the strict
one only what every engine owes. Whether a value satisfies its schema is for the caller to say.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from maskcheck.oracle.grammar import Language
from maskcheck.oracle.json_schema import Breach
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
)

_STRING_OR_BRACKET = re.compile(rb'"(?:\\.|[^"\\])*"|[\[\]{}]', re.DOTALL)
_WORD_OR_NUMBER = re.compile(rb"true|false|null|[-+.\deE]+")
_WHITESPACE = re.compile(rb"[ \t\r\n]*")


@dataclass(frozen=True)
class Misfit:
    """Why a piece of text is not taken for a value."""

    breaches: tuple[Breach, ...] = ()


@dataclass(frozen=True)
class Miss:
    """A place at which the text does not go on as a part requires."""

    position: int
    part: Part
    breaches: tuple[Breach, ...] = ()


class Reading:
    def __init__(
        self,
        text: bytes,
        misfit: Callable[[Value, bytes], Misfit | None],
        language: Callable[[Sentence], Language],
        *,
        strict: bool,
    ) -> None:
        self._text, self._misfit, self._language, self._strict = text, misfit, language, strict
        self.misses: list[Miss] = []

    def ends(self, part: Part, starts: set[int]) -> set[int]:
        """Each position at which `part` can end, if it starts at one of `starts`."""
        match part:
            case Literal():
                return {end for start in starts for end in self._literal(part, start)}
            case Value():
                return {end for start in starts for end in self._value(part, start)}
            case Sentence():
                return {end for start in starts for end in self._sentence(part, start)}
            case Chain(parts):
                for inner in parts:
                    starts = self.ends(inner, starts)
                return starts
            case OneOf(parts):
                return {end for inner in parts for end in self.ends(inner, starts)}
            case Tolerated(inner):
                return starts if self._strict else starts | self.ends(inner, starts)
            case Repeated():
                return self._repeated(part, starts)
            case FreeText():
                return self._free_text(part, starts)

    def _literal(self, part: Literal, start: int) -> Iterator[int]:
        if self._text.startswith(part.text, start):
            yield start + len(part.text)
        else:
            pairs = zip(self._text[start:], part.text, strict=False)
            matched = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            self.misses.append(Miss(start + matched, part))

    def _value(self, part: Value, start: int) -> Iterator[int]:
        start = self._past_whitespace(start)
        self.misses.append(Miss(start, part))
        for end in _ends_of_json(self._text, start):
            if misfit := self._misfit(part, self._text[start:end]):
                self.misses.append(Miss(end if misfit.breaches else start, part, misfit.breaches))
            else:
                yield from range(end, self._past_whitespace(end) + 1)

    def _sentence(self, part: Sentence, start: int) -> Iterator[int]:
        language = self._language(part)
        state = language.first
        for end in range(start, len(self._text) + 1):
            if language.is_sentence(state):
                yield end
            following = language.after(self._text[end : end + 1], state)
            if following is None:
                break
            state = following
        self.misses.append(Miss(end, part))

    def _past_whitespace(self, start: int) -> int:
        """Whitespace around a value is allowed, and is not owed."""
        run = _WHITESPACE.match(self._text, start)
        return start if self._strict or run is None else run.end()

    def _repeated(self, part: Repeated, starts: set[int]) -> set[int]:
        for _ in range(part.least):
            starts = self.ends(part.part, starts)
        found, count = set(starts), part.least
        while starts and count != part.most:
            starts = self.ends(part.part, starts) - found
            found |= starts
            count += 1
        return found

    def _free_text(self, part: FreeText, starts: set[int]) -> set[int]:
        found: set[int] = set()
        todo, seen = list(starts), set(starts)
        while todo:
            start = todo.pop()
            # A trigger or an excluded string takes effect with its last byte.
            forbidden_at = min(
                (self._end_of(word, start) for word in part.excluded), default=len(self._text) + 1
            )
            fired_at, trigger, inner = min(
                ((self._end_of(word, start), word, inner) for word, inner in part.triggered),
                key=lambda firing: firing[0],
                default=(len(self._text) + 1, b"", part),
            )
            free = range(start, min(forbidden_at, fired_at))
            found.update(end for end in free if self._is_text(start, end))
            # Engines differ on an excluded string that reaches into a trigger.
            tag_start = fired_at - len(trigger)
            is_clear = forbidden_at > (fired_at if self._strict else tag_start)
            if fired_at <= len(self._text) and is_clear and self._is_text(start, tag_start):
                after = self.ends(inner, {tag_start})
                found |= after
                if part.goes_on:
                    todo += after - seen
                    seen |= after
            elif forbidden_at <= len(self._text):
                self.misses.append(Miss(forbidden_at - 1, part))
        return found

    def _end_of(self, word: bytes, start: int) -> int:
        """Where `word` is first complete. Past the end of the text if it never is."""
        place = self._text.find(word, start)
        return len(self._text) + 1 if place < 0 else place + len(word)

    def _is_text(self, start: int, end: int) -> bool:
        """An unconstrained model may write any bytes, but only UTF-8 is owed."""
        piece = self._text[start:end]
        return not self._strict or piece.decode(errors="ignore").encode() == piece


def _ends_of_json(text: bytes, start: int) -> Iterator[int]:
    """Where a JSON value that starts there could end, by its quotes and brackets alone."""
    if bare := _WORD_OR_NUMBER.match(text, start):
        yield from range(start + 1, bare.end() + 1)
    elif text[start : start + 1] in (b'"', b"[", b"{"):
        depth = 0
        for found in _STRING_OR_BRACKET.finditer(text, start):
            depth += (found[0] in (b"[", b"{")) - (found[0] in (b"]", b"}"))
            if depth <= 0:
                yield found.end()
                return
