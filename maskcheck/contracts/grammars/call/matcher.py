"""Walks a matcher through a case, and records what can be observed."""

from dataclasses import dataclass
from typing import Literal

from maskcheck.contracts.grammars.call.rows import tokens_of
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase, Rollback
from maskcheck.kit import Scope, Target, is_refusal
from maskcheck.notations import read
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


Outcome = tuple[Look, ...]
"""Empty if the grammar was refused."""


def call(target: Target, case: MatcherCase, scope: Scope, device: str) -> Outcome:
    import numpy as np
    import torch

    words, stops = case.vocabulary, frozenset(case.vocabulary.stop_tokens)
    try:
        matcher = target(case.grammar, list(words.tokens), list(words.stop_tokens), words.size)
    except Exception as error:
        if is_refusal(error) and oracle.may_be_refused(case.grammar):
            return ()
        raise

    def fill(old: int) -> tuple[frozenset[int], bool]:
        # The target gets the middle three rows, and fills the middle one.
        buffer = np.full((5, -(-words.size // 32)), old, dtype="<i4")
        matcher.fill(torch.from_numpy(buffer[1:4]), 1)
        bits = np.unpackbits(buffer[2].view(np.uint8), bitorder="little")[: words.size]
        return tokens_of(bits), bool((buffer[:2] != old).any() or (buffer[3:] != old).any())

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
        text = words.text(history)
        if row == stops and not read(case.grammar, "gbnf").greedy.contains(text):
            # This may signal a dead end, after which the matcher owes nothing.
            break
    return tuple(looks)
