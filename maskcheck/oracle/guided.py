"""The rows that a guided request is owed, worked out afresh from its committed tokens."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from maskcheck.oracle.grammar import allowed, language

Row = frozenset[int] | Literal["dead", "after-dead", "unspecified"]
"""The tokens that a row keeps. A dead row, and those after it, are left unguided."""


def rows(
    grammar: str,
    tokens: Sequence[bytes],
    stop_tokens: Collection[int],
    committed: Sequence[int],
    drafts: Sequence[int],
    banned: Collection[int],
) -> Iterator[Row]:
    """One row before the first draft, and one after each."""
    text = b"".join(tokens[token] for token in committed)
    rest: Row | None = None
    for draft in (*drafts, None):
        if rest is not None:
            yield rest
            continue
        valid = allowed(language(grammar), text, tokens, stop_tokens)
        kept = valid.difference(banned)
        yield kept or "dead"
        if not kept:
            rest = "after-dead"
        elif draft is None or draft not in valid or draft in stop_tokens:
            rest = "unspecified"
        else:
            text += tokens[draft]
