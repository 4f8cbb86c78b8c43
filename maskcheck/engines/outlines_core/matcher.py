"""outlines-core's guide for a regex or a list of choices, built as vLLM builds it."""

import functools
import json
from typing import Any

from maskcheck.kit import Adapter, Target, as_target

_MOST_ROLLBACK = 2**18


class Matcher:
    def __init__(self, index: Any, stop_tokens: list[int]) -> None:
        import outlines_core

        guide = outlines_core.Guide(index, max_rollback=_MOST_ROLLBACK)
        self._guide, self._stop_tokens = as_target(guide), stop_tokens
        self._stopped = False

    def accept(self, token: int) -> bool:
        # A guide allows the stop token in a final state, but cannot advance by it.
        if token in self._stop_tokens:
            self._stopped = bool(self._guide.is_finished())
            return self._stopped
        if not self._guide.accepts_tokens([token]):
            return False
        self._guide.advance(token, return_tokens=False)
        return True

    def fill(self, bitmask: Any, row: int) -> None:
        words = bitmask[row]
        self._guide.write_mask_into(words.data_ptr(), words.numel(), words.element_size())
        # A vocabulary has only one stop token. The others are allowed when that one is.
        for stop in self._stop_tokens[1:] if self._guide.is_finished() else ():
            words.numpy().view("uint32")[stop // 32] |= 1 << stop % 32

    def rollback(self, count: int) -> None:
        steps, self._stopped = count - self._stopped, False
        self._guide.rollback_state(steps)


@functools.lru_cache(maxsize=2)
def vocabulary(tokens: tuple[bytes, ...], stop_tokens: tuple[int, ...]) -> Any:
    import outlines_core

    ids: dict[bytes, list[int]] = {}
    for token, spelling in enumerate(tokens):
        if spelling and token not in stop_tokens:
            ids.setdefault(spelling, []).append(token)
    return outlines_core.Vocabulary(stop_tokens[0], ids)


def _load() -> Target:
    import outlines_core
    import regex

    @functools.lru_cache(maxsize=1)
    @as_target
    def index(pattern: str, tokens: tuple[bytes, ...], stop_tokens: tuple[int, ...]) -> Any:
        return outlines_core.Index(pattern, vocabulary(tokens, stop_tokens))

    def matcher(
        grammar: str, tokens: list[bytes], stop_tokens: list[int], size: int, notation: str
    ) -> Matcher:
        if notation == "choice":
            grammar = f"({'|'.join(map(regex.escape, json.loads(grammar)))})"
        return Matcher(index(grammar, tuple(tokens), tuple(stop_tokens)), stop_tokens)

    return matcher


ADAPTERS = (
    Adapter(
        "outlines-core",
        "grammar-matcher",
        _load,
        conventions={
            "unfinishable": "masked",
            "forced-text": "exact",
            "lexing": "exact",
            "stop-spelling": "ignored",
            "dead-end": "empty",
        },
        domain={"notations": "regex,choice"},
        devices=("cpu",),
    ),
)
