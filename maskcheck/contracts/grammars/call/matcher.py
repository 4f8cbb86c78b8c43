"""Walks a matcher through a case, and records what can be observed."""

import functools
from dataclasses import dataclass
from typing import Literal

from maskcheck.contracts.grammars.call.rows import tokens_of
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase, Rollback
from maskcheck.kit import Scope, Target, explain, is_refusal, raise_if_unavailable
from maskcheck.oracle import grammar as oracle


@dataclass(frozen=True)
class Look:
    """What was seen at the start, or after one step."""

    after: Literal["start", "accept", "reject", "rollback"]
    token: int | None
    """The token offered."""
    history: tuple[int, ...]
    """The tokens that the matcher has accepted and still holds."""
    row: frozenset[int] | None
    """The tokens allowed by a fill over zeros. None if there was no fill."""
    over_ones: frozenset[int] = frozenset()
    strayed: bool = False
    """A fill changed another row."""


@dataclass(frozen=True)
class Outcome:
    looks: tuple[Look, ...]
    """Empty if the grammar was refused."""
    refusal: str = ""


def _may_be_refused(case: MatcherCase) -> bool:
    """Engines take different parts of the other notations. A refused grammar of the user's is
    reported as such, since an engine that refuses it enforces nothing wrongly."""
    return case.given or case.notation != "gbnf" or oracle.may_be_refused(case.grammar)


def call(target: Target, case: MatcherCase, scope: Scope, device: str) -> Outcome:
    import numpy as np
    import torch

    words, stops = case.vocabulary, frozenset(case.vocabulary.stop_tokens)
    arguments = case.grammar, list(words.tokens), list(words.stop_tokens), words.size
    keywords = {"notation": case.notation} if "notation" in scope.keywords else {}
    try:
        matcher = target(*arguments, **keywords)
    except Exception as error:
        raise_if_unavailable(error, "cpu")
        if is_refusal(error) and _may_be_refused(case):
            return Outcome((), explain(error))
        raise

    # Equal rows are one object, which is sent from a worker only once.
    @functools.cache
    def unpacked(packed: bytes) -> frozenset[int]:
        bits = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little")
        return tokens_of(bits[: words.size])

    def fill(old: int) -> tuple[frozenset[int], bool]:
        # The target gets the middle three rows, and fills the middle one.
        buffer = np.full((5, -(-words.size // 32)), old, dtype="<i4")
        matcher.fill(torch.from_numpy(buffer[1:4]), 1)
        others = buffer[:2].tobytes() + buffer[3:].tobytes()
        return unpacked(buffer[2].tobytes()), bool(others.strip(bytes([old & 0xFF])))

    looks: list[Look] = []
    history: tuple[int, ...] = ()
    for step in (None, *case.steps):
        after: Literal["start", "accept", "reject", "rollback"] = "start"
        token = None
        if isinstance(step, Accept):
            if stops.intersection(history):
                continue
            token = step.token
            after = "accept" if matcher.accept(token) else "reject"
            if after == "accept":
                history += (token,)
        elif step is not None:
            if not history:
                continue
            matcher.rollback(min(step.count, len(history)))
            after, history = "rollback", history[: -step.count]
        unfilled = isinstance(step, Rollback) and not step.fill
        took_padding = max(history, default=0) >= len(words.tokens)
        if unfilled or took_padding or stops.intersection(history):
            looks.append(Look(after, token, history, None))
            continue
        (row, strayed), (over_ones, strayed_too) = fill(0), fill(-1)
        looks.append(Look(after, token, history, row, over_ones, strayed or strayed_too))
        if row == stops and not case.reading.greedy.contains(words.text(history)):
            # This may signal a dead end, after which the matcher owes nothing.
            break
    return Outcome(tuple(looks))
