"""Where the text of an answer ends: at a stop string, at the limit, or with the end token."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Ending:
    """How the answer may end when a model says a known text."""

    texts: frozenset[str]
    """Whole characters only. A server may drop, or replace, one that the limit cuts."""
    reasons: frozenset[str]
    tokens: int
    """How many the model had made by then, without its end token."""


def ending_of(pieces: Sequence[bytes], stops: Collection[str], max_tokens: int) -> Ending:
    """The text up to the first stop string, the limit or the end of `pieces`."""
    text = ""
    for count in range(1, min(len(pieces), max_tokens) + 1):
        text = b"".join(pieces[:count]).decode(errors="ignore")
        if cut_texts := {text[: text.index(stop)] for stop in stops if stop in text}:
            # One token may complete several. Any may win, if no other is left in the answer.
            texts = frozenset(cut for cut in cut_texts if not any(stop in cut for stop in stops))
            reasons = {"stop", "length"} if count == max_tokens else {"stop"}
            return Ending(texts, frozenset(reasons), count)
    if max_tokens <= len(pieces):
        return Ending(frozenset([text]), frozenset(["length"]), max_tokens)
    # The end token may be the last one that the limit allows.
    reasons = {"stop", "length"} if max_tokens == len(pieces) + 1 else {"stop"}
    return Ending(frozenset([text]), frozenset(reasons), len(pieces))
