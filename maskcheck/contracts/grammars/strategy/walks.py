"""Walks along the sentences of one grammar, in any notation."""

from collections.abc import Iterator, Sequence

from maskcheck.batch.choices import Chooser, one_in
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.matcher import (
    MAX_STEPS,
    MAX_WORK,
    Accept,
    MatcherCase,
    Rollback,
)
from maskcheck.contracts.grammars.strategy.vocabularies import NOT_UTF8
from maskcheck.notations import Grammar, Notation, read
from maskcheck.notations.sentences import Parts, Sentences, Stretch, edge_characters

_STOP = b"</s>"
# A letter, a digit, a sign and a space of other scripts, an ideograph, an emoji and a line break.
_PAST_ASCII = "é٣€\u2003中😀\u2028"
_SPELLED_OUT = 24
"""A long part of a sentence has this many characters on their own at each end."""
_CHUNK = 200
_MOST_DRAWN_TOKENS = 24
_MOST_WORK = 100_000
_MOST_WORK_PER_BYTE = 80
"""The oracle's steps for one sentence. A long one of an ambiguous grammar can take far more."""


class Walks:
    def __init__(self, text: str, notation: Notation, given: bool = False) -> None:
        self._text, self._notation, self._given = text, notation, given
        self._grammar = read(text, notation)
        self._sentences = Sentences(self._grammar)
        characters = {*map(chr, range(0x80)), *_PAST_ASCII, *edge_characters(self._grammar)}
        self._characters = [char.encode() for char in sorted(characters)]

    def covering(self) -> Iterator[MatcherCase | None]:
        """One character at a time, so that a fault is about the grammar and not about a token.

        None stands for a sentence that is too long to judge.
        """
        seen = set()
        for parts in self._sentences.covering():
            if parts is None:
                yield None
            elif (sentence := "".join(parts).encode()) not in seen:
                seen.add(sentence)
                is_cheap = _read_cheaply(self._grammar, sentence) == sentence
                yield self._spelling_out(parts) if is_cheap else None

    def _spelling_out(self, parts: Parts) -> MatcherCase | None:
        pieces = [piece.encode() for part in parts for piece in _pieces(part)]
        if len(pieces) >= MAX_STEPS:
            pieces = [piece.encode() for piece in _pieces("".join(parts))]
        words = _vocabulary([*self._characters, *pieces])
        if len(pieces) > _most_steps(words) - 1:
            return None
        return self._case(words, _accepting(words, [*pieces, _STOP]))

    def in_pieces(self, choose: Chooser) -> MatcherCase:
        """A sentence that is cut at any byte, with wrong tokens and rollbacks on the way."""
        sentence = self._drawn(choose)
        pieces: list[bytes] = []
        while (start := sum(map(len, pieces))) < len(sentence) and len(pieces) < _MOST_DRAWN_TOKENS:
            pieces.append(sentence[start : start + choose((1, 2, 3, 4, 8))])
        # Each of these starts well, and may go wrong at its last character.
        near_misses = [piece + choose(self._characters) for piece in pieces]
        single_bytes = [bytes([byte]) for byte in range(0xFF)]
        words = _vocabulary([*single_bytes, *pieces, *near_misses, *NOT_UTF8])
        steps: list[Accept | Rollback] = []
        for step in _accepting(words, [*pieces, _STOP]):
            if one_in(choose, 4):
                steps += [step, Rollback(1)]
            if one_in(choose, 4):
                steps.append(self._rejected(choose, words))
            steps.append(step)
        return self._case(words, steps)

    def _rejected(self, choose: Chooser, words: Vocabulary) -> Accept:
        """A token that no grammar allows anywhere."""
        return Accept(words.tokens.index(choose((b"\xc0\x80", b"\xfe"))))

    def on(self, words: Vocabulary, choose: Chooser) -> MatcherCase:
        """A sentence in the longest tokens of a real vocabulary, as a tokenizer might write it."""
        ids = {text: token for token, text in enumerate(words.tokens)}
        longest = max(map(len, ids))
        rest = self._drawn(choose)
        tokens: list[int] = []
        while rest and len(tokens) < min(_MOST_DRAWN_TOKENS, _most_steps(words)):
            starts = (rest[:length] for length in range(min(longest, len(rest)), 0, -1))
            if (piece := next(filter(ids.__contains__, starts), None)) is None:
                break
            tokens.append(ids[piece])
            rest = rest[len(piece) :]
        return self._case(words, list(map(Accept, tokens)))

    def _drawn(self, choose: Chooser) -> bytes:
        return _read_cheaply(self._grammar, self._sentences.drawn(choose).encode())

    def _case(self, words: Vocabulary, steps: Sequence[Accept | Rollback]) -> MatcherCase:
        return MatcherCase(self._text, words, tuple(steps), self._notation, self._given)


def _read_cheaply(grammar: Grammar, sentence: bytes) -> bytes:
    """As much of `sentence` as the oracle reads within `_MOST_WORK`."""
    language = grammar.permitted
    state, limit = language.after(b""), language.work + _MOST_WORK
    for length in range(len(sentence)):
        if language.work > limit + _MOST_WORK_PER_BYTE * length:
            return sentence[:length]
        state = language.after(sentence[length : length + 1], state)
    return sentence


def _pieces(part: str) -> list[str]:
    """Single characters, but chunks for the middle of a long part."""
    if isinstance(part, Stretch):
        return _chunks(part)
    if len(part) <= 3 * _SPELLED_OUT:
        return list(part)
    middle = part[_SPELLED_OUT:-_SPELLED_OUT]
    return [*part[:_SPELLED_OUT], *_chunks(middle), *part[-_SPELLED_OUT:]]


def _chunks(text: str) -> list[str]:
    return [text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)]


def _vocabulary(spellings: Sequence[bytes]) -> Vocabulary:
    tokens = (*dict.fromkeys(spellings), _STOP)
    return Vocabulary(tokens, (len(tokens) - 1,), len(tokens))


def _accepting(words: Vocabulary, pieces: Sequence[bytes]) -> list[Accept]:
    ids = {text: token for token, text in enumerate(words.tokens)}
    return [Accept(ids[piece]) for piece in pieces]


def _most_steps(words: Vocabulary) -> int:
    return min(MAX_STEPS, MAX_WORK // 2 // words.work)
