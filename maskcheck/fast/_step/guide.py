"""A request's grammar, which is followed on the host."""

import logging

import torch

from maskcheck.fast._arguments import Array
from maskcheck.fast._step.state import State
from maskcheck.fast.matchers import Matcher

_LOG = logging.getLogger("maskcheck.fast")


class Guide:
    """Keeps a slot's `allowed` row at what both its grammar and its allowed ids permit next.

    A matcher that fails during a step allows nothing from then on. Were its error raised, the other
    requests would lose tokens that are already in their histories.
    """

    def __init__(self, matcher: Matcher, allowed: Array, stop_tokens: frozenset[int]) -> None:
        """`allowed` is the bitmask of the allowed ids. It is empty if all are allowed."""
        self._matcher, self._allowed, self._stop_tokens = matcher, allowed, stop_tokens
        self._stopped = self._failed = False

    def accept(self, token: int) -> bool:
        if self._stopped:
            return token in self._stop_tokens
        accepted = self._matcher.accept(token)
        self._stopped = accepted and token in self._stop_tokens
        return accepted

    def follow(self, token: int) -> None:
        """Takes a token that was drawn from the allowed row."""
        try:
            if not self.accept(token):
                raise RuntimeError(f"the matcher allowed token {token}, and then rejected it")
        except Exception:
            self._fail()

    def _fail(self) -> None:
        _LOG.exception("A request's matcher failed, so that request gets no more tokens.")
        self._failed = True

    def restrict(self, state: State, slot: int) -> None:
        words = torch.zeros((1, state.allowed.shape[1]), dtype=torch.int32, device="cpu")
        unsigned = words.numpy()[0].view("u4")
        if self._stopped:  # An engine that schedules ahead may step a request once too often.
            for token in self._stop_tokens:
                unsigned[token // 32] |= 1 << token % 32
        elif not self._failed:
            try:
                self._matcher.fill(words, 0)
            except Exception:
                self._fail()
                words.zero_()
        if len(self._allowed):
            unsigned &= self._allowed.view("u4")
        state.allowed[slot] = words[0]
