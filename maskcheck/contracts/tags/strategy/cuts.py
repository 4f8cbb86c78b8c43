"""Ways to cut an output into tokens. A boundary is where one part of it meets the next."""

import itertools
import random
import re
from collections.abc import Iterable, Iterator, Sequence

from maskcheck.contracts.tags.case import Tokens
from maskcheck.contracts.tags.strategy.outputs import Output
from maskcheck.oracle.structural_tag import Value

_LONGEST_TOKEN = 64
_LIKE_AN_ADDED_TOKEN = rb"<[^<>\s]+>"
_JSON_PIECE = re.compile(rb"\w{1,16}|\W{1,2}", re.DOTALL)


class Cuts:
    def __init__(self, output: Output, markers: Sequence[bytes]) -> None:
        self._text = b"".join(piece.text for piece in output)
        self._in_values: set[int] = set()
        boundaries, start = {0}, 0
        for piece in output:
            if isinstance(piece.part, Value):
                self._in_values |= {start + one.end() for one in _JSON_PIECE.finditer(piece.text)}
            start += len(piece.text)
            boundaries.add(start)
        for marker in markers:
            for found in re.finditer(re.escape(marker), self._text):
                boundaries.update(found.span())
        self._in_other_markers: set[int] = set()
        for found in re.finditer(_LIKE_AN_ADDED_TOKEN, self._text):
            boundaries.update(found.span())
            if found[0] not in markers:
                self._in_other_markers.add(found.end() - 1)
        self._boundaries = sorted(boundaries)

    def at_boundaries(self) -> Tokens:
        """As a model that was trained on the format writes it: each marker is one token."""
        return self._at([*self._boundaries, *self._in_values])

    def at_triggers(self, bytewise: range = range(0)) -> Tokens:
        """A matcher may mask `</tool_call>` as one token, whatever came before it."""
        return self._at([*self._boundaries, *self._in_values, *self._in_other_markers, *bytewise])

    def every_way(self, rng: random.Random) -> Iterator[Tokens]:
        yield self.at_boundaries()
        yield self.at_triggers()
        yield self._at(range(len(self._text)))
        # Each boundary lies inside a token, first of two bytes and then of half of each part.
        beside = {boundary + side for boundary in self._boundaries for side in (-1, 1)}
        yield self._at(beside - set(self._boundaries))
        yield self._at((start + end) // 2 for start, end in itertools.pairwise(self._boundaries))
        # A token holds a whole part, with some of what is on each side of it.
        yield self._at(boundary - 1 for boundary in self._boundaries[rng.randrange(2) :: 2])
        yield self._at(place for place in range(len(self._text)) if rng.random() < 0.3)

    def _at(self, places: Iterable[int]) -> Tokens:
        end = len(self._text)
        cuts = sorted({0, end, *(place for place in places if 0 < place < end)})
        return tuple(
            self._text[place : min(place + _LONGEST_TOKEN, stop)]
            for start, stop in itertools.pairwise(cuts)
            for place in range(start, stop, _LONGEST_TOKEN)
        )
