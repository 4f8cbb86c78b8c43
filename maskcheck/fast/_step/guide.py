"""A request's grammar, which is followed on the host."""

import torch

from maskcheck.fast._arguments import Array
from maskcheck.fast._step.state import State
from maskcheck.fast.matchers import Matcher


class Guide:
    """Keeps a slot's `allowed` row at what both its grammar and its allowed ids permit next."""

    def __init__(self, matcher: Matcher, allowed: Array, stop_tokens: frozenset[int]) -> None:
        """`allowed` is the bitmask of the allowed ids. It is empty if all are allowed."""
        self._matcher, self._allowed, self._stop_tokens = matcher, allowed, stop_tokens
        self._stopped = False

    def accept(self, token: int) -> bool:
        if self._stopped:
            return token in self._stop_tokens
        accepted = self._matcher.accept(token)
        self._stopped = accepted and token in self._stop_tokens
        return accepted

    def restrict(self, state: State, slot: int) -> None:
        words = torch.zeros((1, state.allowed.shape[1]), dtype=torch.int32, device="cpu")
        unsigned = words.numpy()[0].view("u4")
        if self._stopped:  # An engine that schedules ahead may step a request once too often.
            for token in self._stop_tokens:
                unsigned[token // 32] |= 1 << token % 32
        else:
            self._matcher.fill(words, 0)
        if len(self._allowed):
            unsigned &= self._allowed.view("u4")
        state.allowed[slot] = words[0]
