"""Takes a matcher along a text, or on a random walk, under its own masks."""

import random
from collections.abc import Callable, Iterator
from typing import Any

from maskcheck.constraints.verdict.outcome import Attempt
from maskcheck.contracts.schemas.call.vocabulary import Index

_LONGEST_WALK = 400
_CLOSERS = (b'"', b"}", b"]", b",", b":")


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
        chance, text = random.Random(seed), b""
        # How soon it closes what it has opened.
        haste = chance.choice((0.2, 0.35, 0.6))
        for depth in range(_LONGEST_WALK):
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
        if not self._matcher.accept(token):
            self._is_spent = True
            return False
        self._history.append(token)
        self._rows.append(self._look())
        return True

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
