"""Takes a new matcher along each text, under its own masks, and then rolls it back."""

import itertools
import time
from dataclasses import dataclass
from enum import Enum
from typing import Any

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.tags.case import TagCase
from maskcheck.kit import Scope, Target, explain, is_refusal, raise_if_unavailable

_SHARE_OF_THE_TIMEOUT = 0.5
"""A case is cut short after this, since a slow target that still answers has not hung."""
_ROLLBACKS = (1, 2, 3, 5, 8, 13)
"""Taken one after another. A server rolls back about as far as its drafts are long."""


class End(Enum):
    """Why a text was followed no further."""

    WHOLE = "whole"
    MASKED = "masked"
    REJECTED = "rejected"
    DEAD_END = "dead-end"


@dataclass(frozen=True)
class Followed:
    end: End
    accepted: int
    """The number of tokens."""
    may_stop: frozenset[int]
    """The numbers of tokens after which the stop token was allowed."""
    changed_by_rollback: int | None = None
    """A number of tokens after which the mask was another once the rest was rolled back."""


@dataclass(frozen=True)
class Outcome:
    followed: tuple[Followed, ...] = ()
    """One for each text, unless time ran out."""
    refusal: str = ""


def call(target: Target, case: TagCase, scope: Scope, device: str) -> Outcome:
    deadline = time.monotonic() + _SHARE_OF_THE_TIMEOUT * scope.call_seconds
    words = case.vocabulary
    ids = {spelling: token for token, spelling in enumerate(words.tokens)}
    follower = _Follower(words)
    followed: list[Followed] = []
    for text in case.texts:
        try:
            matcher = target(case.tag, list(words.tokens), list(words.stop_tokens), words.size)
        except Exception as error:
            raise_if_unavailable(error, "cpu")
            if followed or not is_refusal(error):
                raise
            return Outcome(refusal=explain(error))
        followed.append(follower.follow(matcher, [ids[token] for token in text]))
        if time.monotonic() > deadline:
            break
    return Outcome(tuple(followed))


class _Follower:
    def __init__(self, words: Vocabulary) -> None:
        import numpy as np
        import torch

        self._words = np.zeros((1, -(-words.size // 32)), dtype="<i4")
        self._bitmask = torch.from_numpy(self._words)
        self._everything = (1 << len(words.tokens)) - 1
        self._stop = words.stop_tokens[0]

    def follow(self, matcher: Any, tokens: list[int]) -> Followed:
        rows, end = [self._look(matcher)], End.WHOLE
        for token in tokens:
            if not rows[-1] >> token & 1:
                end = End.MASKED
                break
            if not matcher.accept(token):
                end = End.REJECTED
                break
            rows.append(self._look(matcher))
        if self._is_dead_end(matcher, rows[-1]):
            rows[-1], end = 0, End.DEAD_END
        may_stop = frozenset(count for count, row in enumerate(rows) if row >> self._stop & 1)
        # After a dead end or a rejected token, a matcher owes nothing.
        changed = self._roll_back(matcher, rows) if end in (End.WHOLE, End.MASKED) else None
        return Followed(end, len(rows) - 1, may_stop, changed)

    def _is_dead_end(self, matcher: Any, row: int) -> bool:
        """Some matchers signal one by the stop token alone, which they then reject."""
        if row != 1 << self._stop:
            return not row
        if not matcher.accept(self._stop):
            return True
        matcher.rollback(1)
        return False

    def _roll_back(self, matcher: Any, rows: list[int]) -> int | None:
        last = len(rows) - 1
        for count, total in zip(_ROLLBACKS, itertools.accumulate(_ROLLBACKS), strict=True):
            if total > last:
                break
            matcher.rollback(count)
            if self._look(matcher) != rows[last - total]:
                return last - total
        return None

    def _look(self, matcher: Any) -> int:
        """The allowed tokens, as an int with a bit for each."""
        self._words[:] = 0
        matcher.fill(self._bitmask, 0)
        return int.from_bytes(self._words.tobytes(), "little") & self._everything
