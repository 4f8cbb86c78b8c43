"""Rows of allowed tokens, as the two grammar contracts record and explain them."""

import functools
from collections.abc import Collection
from typing import Any

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.kit import BitsPicture
from maskcheck.oracle import grammar as oracle

_NAMED = 8
_PICTURED = 64
_QUOTED = 200


def allowed(sentences: oracle.Recogniser[Any], text: bytes, words: Vocabulary) -> frozenset[int]:
    """The oracle's row after `text`."""
    state = sentences.after(text)
    return frozenset() if state is None else _row_at(sentences, state, words)


# A walk stays in one state for many tokens, as inside a string. A real vocabulary's row is 8 MB.
@functools.lru_cache(maxsize=32)
def _row_at(sentences: oracle.Recogniser[Any], state: Any, words: Vocabulary) -> frozenset[int]:
    return oracle.allowed_at(sentences, state, words.tokens, words.stop_tokens)


def readable(text: bytes) -> str:
    """As a quoted string, or as bytes if it is not UTF-8. A long one loses its middle."""
    try:
        quoted = repr(text.decode())
    except UnicodeDecodeError:
        quoted = repr(text)
    if len(quoted) <= _QUOTED:
        return quoted
    return f"{quoted[: _QUOTED // 2]} ... {quoted[-_QUOTED // 2 :]} ({len(text):,} bytes)"


def tokens_of(flags: Any) -> frozenset[int]:
    """The true places of a numpy array."""
    return frozenset(flags.nonzero()[0].tolist())


def listed(tokens: Collection[int]) -> str:
    more = f", and {len(tokens) - _NAMED} more" if len(tokens) > _NAMED else ""
    return f"[{', '.join(map(str, sorted(tokens)[:_NAMED]))}{more}]"


def picture(row: Collection[int], wrong: Collection[int], words: Vocabulary) -> BitsPicture:
    """The stretch of `row` that starts with the word of the first wrong token."""
    first = min(wrong, default=0) // 32 * 32
    shown = range(first, min(first + _PICTURED, words.size))
    bits, marks = (tuple(token in among for token in shown) for among in (row, wrong))
    return BitsPicture(first, bits, marks, words.size)
