"""Which byte strings start a sentence of a grammar, and so which tokens may come next.

Bytes that stop inside a character stand for every character whose UTF-8 starts with them.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Generic, TypeVar

from maskcheck.oracle.characters import overlap, starting_with, typical, utf8
from maskcheck.oracle.earley import Column, Earley, Productions
from maskcheck.oracle.ebnf import Alt, Expr, Ref, Repeat, Rules, Seq, parse, reachable, walk

State = TypeVar("State", bound=Hashable)
LONGEST_ENDING = 20_000


class Recogniser(Generic[State]):
    """Reads bytes. It remembers each step, so a real vocabulary takes few of them."""

    def __init__(
        self,
        first: State,
        step: Callable[[State, int], State | None],
        is_sentence: Callable[[State], bool],
    ) -> None:
        self.first, self.step, self.is_sentence = first, functools.cache(step), is_sentence

    def after(self, text: bytes, state: State | None = None) -> State | None:
        """The state after `text`, read from `state` or from the start. None if it is refused."""
        state, step = state or self.first, self.step
        for byte in text:
            if (state := step(state, byte)) is None:
                break
        return state

    def starts(self, text: bytes) -> bool:
        """Whether `text`, which is not empty, is a sentence or can be continued to one."""
        return self.after(text) is not None

    def contains(self, text: bytes) -> bool:
        state = self.after(text)
        return state is not None and self.is_sentence(state)


Reading = tuple[Column, bytes]
"""The column after the whole characters of a text, and the bytes left over."""


class Language(Recogniser[Reading]):
    """The sentences that derive from `start`.

    With `unfinishable`, text also counts as a prefix when it leads into a rule that never ends.
    """

    def __init__(self, rules: Rules, start: Expr, unfinishable: bool = False) -> None:
        self.productions = Productions(rules, start)
        self.all_finish = len(self.productions.least_length) == len(self.productions.bodies)
        self._earley = Earley(self.productions, unfinishable)
        super().__init__((self._earley.first, b""), self._scan, _is_complete)

    @property
    def work(self) -> int:
        """The parser's steps so far. They measure its time, and are the same on every machine."""
        return self._earley.work

    def _scan(self, state: Reading, byte: int) -> Reading | None:
        column, pending = state[0], state[1] + bytes([byte])
        codes = starting_with(pending)
        items = self._earley.reading(column, codes)
        if not items:
            return None
        if utf8(codes[0]) != pending:
            return column, pending
        return self._earley.column_of(items), b""

    def completion(self, text: bytes) -> bytes | None:
        """A shortest sentence that starts with `text`, unless `LONGEST_ENDING` is too short."""
        state = self.after(text)
        if state is None:
            return None
        if self.is_sentence(state):
            return text
        column, pending = state
        codes = starting_with(pending)
        possible = (
            (tuple(filter(None, (overlap(codes, part) for part in wanted))), item)
            for wanted, item in column.scanning
        )
        ending = self._earley.ending((typical(some), item) for some, item in possible if some)
        rest = "".join(itertools.islice(ending or (), LONGEST_ENDING + 1))
        return (
            text.removesuffix(pending) + rest.encode() if 0 < len(rest) <= LONGEST_ENDING else None
        )


def _is_complete(state: Reading) -> bool:
    column, pending = state
    return column.complete and not pending


@functools.lru_cache(maxsize=512)
def language(grammar: str, unfinishable: bool = False) -> Language:
    """That of a grammar in GBNF."""
    return Language(parse(grammar), Ref("root"), unfinishable)


def allowed(
    sentences: Recogniser[State], text: bytes, tokens: Sequence[bytes], stop_tokens: Collection[int]
) -> frozenset[int]:
    """The tokens that may follow `text`. A token with no bytes is special, and never may."""
    state = sentences.after(text)
    return frozenset() if state is None else allowed_at(sentences, state, tokens, stop_tokens)


def allowed_at(
    sentences: Recogniser[State],
    state: State,
    tokens: Sequence[bytes],
    stop_tokens: Collection[int],
) -> frozenset[int]:
    step, after = sentences.step, sentences.after
    # Most of a real vocabulary is ruled out by its first byte.
    going_on = frozenset(
        token
        for token, spelling in enumerate(tokens)
        if spelling and step(state, spelling[0]) and after(spelling, state)
    )
    stops = frozenset(stop_tokens)
    return going_on | stops if sentences.is_sentence(state) else going_on - stops


def is_forced(sentences: Recogniser[State], text: bytes) -> bool:
    """Whether one byte must follow `text`: there is no choice, not even that of stopping."""
    state = sentences.after(text)
    if state is None or sentences.is_sentence(state):
        return False
    following = (byte for byte in range(256) if sentences.step(state, byte))
    return len(list(itertools.islice(following, 2))) == 1


def may_be_refused(grammar: str) -> bool:
    """Whether `grammar` is of a kind that engines document as unsupported.

    It has a part that can never finish, a left-recursive rule, or a repetition of the empty text.
    """
    rules = parse(grammar)

    def nullable(expr: Expr) -> bool:
        return Language(rules, expr).contains(b"")

    def leftmost(expr: Expr) -> Expr:
        """`expr` without what must come after some text."""
        match expr:
            case Seq(items):
                solid = next((i for i, item in enumerate(items) if not nullable(item)), len(items))
                return Seq(tuple(map(leftmost, items[: solid + 1])))
            case Alt(items):
                return Alt(tuple(map(leftmost, items)))
            case Repeat(item):
                return leftmost(item)
        return expr

    left = {name: leftmost(body) for name, body in rules.items()}
    return any(
        not Language(rules, body).all_finish
        or name in reachable(left, left[name])
        or any(isinstance(part, Repeat) and nullable(part.item) for part in walk(body))
        for name, body in rules.items()
    )
