"""Takes a matcher along a text, on a random walk or on a detour, under its own masks."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from maskcheck.constraints.verdict.outcome import Attempt
from maskcheck.contracts.schemas.call.vocabulary import Index

_LONGEST_WALK = 400
_CLOSERS = (b'"', b"}", b"]", b",", b":")
_NARROW = 32
"""A mask that allows at most this many single bytes spells out a few choices, such as an enum's."""
_FEWEST_DETOUR_STEPS = 3000


@dataclass
class _Fork:
    """A narrow mask."""

    way_there: tuple[int, ...]
    untaken: int
    """The single bytes that it allows, and that no text or walk has gone on with."""


class Driver:
    """One matcher serves many texts, and is rolled back to where they part."""

    def __init__(self, matcher: Any, rebuild: Callable[[], Any], index: Index) -> None:
        import numpy as np
        import torch

        self._matcher, self._rebuild, self._index = matcher, rebuild, index
        self._words = np.zeros((1, -(-index.words.size // 32)), dtype="<i4")
        self._bitmask = torch.from_numpy(self._words)
        self._is_spent = False
        self._listed: dict[int, Any] = {}
        self._distinct_rows: dict[int, int] = {}
        self._history: list[int] = []
        self._rows = [self._look()]
        """The allowed tokens at the start, and after each token of the history."""
        self._steps = 0
        self._forks: dict[int, _Fork] = {}
        """By the tokens that are allowed there."""

    def offer(self, text: bytes) -> Iterator[Attempt]:
        """Follows `text` by the longest token that is allowed. The last attempt is its own."""
        tokens, place, depth = self._index.words.tokens, 0, 0
        passed_over = None
        while place < len(text):
            row = self._rows[depth]
            if not row or row & (self._index.stops | self._index.special):
                yield from self._seen_at(text[:place], row)
            spelling = list(self._index.spelling(text, place))
            if not spelling:  # This vocabulary cannot write the text.
                return
            allowed = [token for token in spelling if row >> token & 1]
            if not allowed:
                yield Attempt(text, "blocked", place)
                return
            if passed_over is None and allowed != spelling and not self._is_forced(row):
                masked = next(token for token in spelling if token not in allowed)
                passed_over = Attempt(text, "masked", place, masked)
            if not self._step(depth, allowed[-1]):
                yield Attempt(text[:place], "rejected", place, allowed[-1])
                return
            place, depth = place + len(tokens[allowed[-1]]), depth + 1
        row = self._rows[depth]
        if row & self._index.stops and passed_over:
            yield passed_over
        yield from self._seen_at(text, row)
        if not row & self._index.stops:
            yield Attempt(text, "blocked", place)

    def walk(self, seed: int) -> Iterator[Attempt]:
        chance = random.Random(seed)
        return self._wander(0, chance, haste=chance.choice((0.2, 0.35, 0.6)))

    def detours(self) -> Iterator[Attempt]:
        """Takes each turn that a narrow mask has offered and nothing took, and then finishes.

        A text only tries what the schema suggests, and a walk seldom gets deep. Neither would find
        a value or a key that the matcher has added deep inside.
        """
        chance = random.Random(0)
        last_step = self._steps + max(self._steps, _FEWEST_DETOUR_STEPS)
        while self._steps < last_step:
            forks = [fork for fork in self._forks.values() if fork.untaken]
            if not forks:
                return
            # One turn at each fork in a round, so that a wide one does not use up the steps.
            for fork in forks:
                if fork.untaken and self._steps < last_step:
                    yield from self._detour(fork, chance)

    def _detour(self, fork: _Fork, chance: random.Random) -> Iterator[Attempt]:
        turn = fork.untaken.bit_length() - 1
        fork.untaken &= ~(1 << turn)
        way = (*fork.way_there, turn)
        for depth, token in enumerate(way):
            if not self._step(depth, token):
                text = self._text(depth)
                yield Attempt(text, "rejected", len(text), token)
                return
        yield from self._wander(len(way), chance, haste=0.9)

    def _text(self, depth: int) -> bytes:
        return b"".join(self._index.words.tokens[token] for token in self._history[:depth])

    def _wander(self, start: int, chance: random.Random, haste: float) -> Iterator[Attempt]:
        """Goes on at random after `start` tokens. `haste` is how soon it closes what is open."""
        text = self._text(start)
        for depth in range(start, start + _LONGEST_WALK):
            row = self._rows[depth]
            yield from self._seen_at(text, row)
            if not row & self._index.text or (row & self._index.stops and chance.random() < haste):
                return
            token = self._pick(row & self._index.text, chance, haste + depth / 100)
            if not self._step(depth, token):
                yield Attempt(text, "rejected", len(text), token)
                return
            text += self._index.words.tokens[token]

    def _seen_at(self, text: bytes, row: int) -> Iterator[Attempt]:
        if special := row & self._index.special:
            yield Attempt(text, "special", len(text), special.bit_length() - 1)
        if row & self._index.stops:
            yield Attempt(text, "finished", len(text))
        elif not row:
            yield Attempt(text, "dead-end", len(text))

    def _pick(self, row: int, chance: random.Random, haste: float) -> int:
        index = self._index
        if chance.random() < min(haste, 0.9):
            closers = [index.by_bytes[one] for one in _CLOSERS if one in index.by_bytes]
            if allowed := [token for token in closers if row >> token & 1]:
                return chance.choice(allowed)
        # Whitespace is allowed nearly everywhere, and leads nowhere.
        solid = row & ~index.whitespace
        pool = chance.choice((solid, solid, solid & index.single, solid & index.awkward, row))
        listed = self._list(pool or solid or row)
        return int(listed[chance.randrange(len(listed))])

    def _list(self, row: int) -> Any:
        import numpy as np

        if row not in self._listed:
            packed = np.frombuffer(row.to_bytes(self._words.nbytes, "little"), dtype=np.uint8)
            self._listed[row] = np.unpackbits(packed, bitorder="little").nonzero()[0]
        return self._listed[row]

    def _is_forced(self, row: int) -> bool:
        """Where only one byte can follow, an engine may allow only its own way to tokenize."""
        tokens = self._index.words.tokens
        first_bytes = (tokens[token][0] for token in self._list(row & self._index.text))
        first = next(first_bytes)
        return all(other == first for other in first_bytes)

    def _step(self, depth: int, token: int) -> bool:
        """Makes `token` the one at `depth` in the history. False if the matcher rejects it."""
        if self._history[depth : depth + 1] == [token]:
            return True
        self._go_back(depth)
        self._steps += 1
        self._note_turn(token)
        if not self._matcher.accept(token):
            self._is_spent = True
            return False
        self._history.append(token)
        self._rows.append(self._look())
        return True

    def _note_turn(self, token: int) -> None:
        row = self._rows[-1]
        if row not in self._forks:
            turns = row & self._index.single & ~self._index.whitespace
            if turns.bit_count() > _NARROW:
                return
            self._forks[row] = _Fork(tuple(self._history), turns)
        self._forks[row].untaken &= ~(1 << token)

    def _go_back(self, depth: int) -> None:
        count = len(self._history) - depth
        del self._history[depth:], self._rows[depth + 1 :]
        if self._is_spent:
            self._matcher, self._is_spent = self._rebuild(), False
            for token in self._history:
                self._matcher.accept(token)
        elif count:
            self._matcher.rollback(count)
            # A mask that stays cached across a rollback is for grammar-matcher to find.
            self._matcher.fill(self._bitmask, 0)

    def _look(self) -> int:
        self._words[:] = 0
        self._matcher.fill(self._bitmask, 0)
        row = int.from_bytes(self._words.tobytes(), "little") & self._index.everything
        if row and not row & ~self._index.stops:
            # Some matchers signal a dead end by the stop tokens alone, which they then reject.
            if not self._matcher.accept(row.bit_length() - 1):
                row = 0
            else:
                self._matcher.rollback(1)
        # After a dead end, a matcher owes nothing.
        self._is_spent |= not row
        # Along a long text, a large vocabulary's row would otherwise be held many thousand times.
        return self._distinct_rows.setdefault(row, row)
