"""llguidance's matcher, as it comes."""

import functools
import json
from typing import Any

from maskcheck.kit import Adapter, Target, as_target

_NO_FORCING = '\n%llguidance {"no_forcing": true}\n'


def _unforced(converted: str) -> str:
    """What `grammar_from` gave, with masks that are not narrowed to one spelling of forced text."""
    if not converted.startswith("{"):
        return converted + _NO_FORCING
    wrapped = json.loads(converted)
    wrapped["grammars"][0]["lark_grammar"] += _NO_FORCING
    return json.dumps(wrapped)


def _load() -> Target:
    import llguidance

    from maskcheck.fast import matchers

    class Matcher(matchers.LlguidanceMatcher):
        """Past one of its limits, llguidance allows only the stop token, and keeps the reason."""

        def _raise_if_failed(self) -> None:
            is_failed = self._matcher.is_error()
            if is_failed and not self._matcher.get_error().startswith("NoExtension"):
                raise RuntimeError(self._matcher.get_error())

        def accept(self, token: int) -> bool:
            accepted = super().accept(token)
            self._raise_if_failed()
            return accepted

        def fill(self, bitmask: Any, row: int) -> None:
            super().fill(bitmask, row)
            self._raise_if_failed()

    tokenizer_of = functools.lru_cache(maxsize=2)(matchers.llguidance_tokenizer)

    @functools.lru_cache(maxsize=1)
    @as_target
    def converted(grammar: str, notation: str) -> str:
        # vLLM and SGLang make this call, and leave it to tell GBNF from Lark.
        kind = notation if notation in ("regex", "choice") else "grammar"
        return _unforced(llguidance.grammar_from(kind, grammar))

    def matcher(
        grammar: str, tokens: list[bytes], stop_tokens: list[int], size: int, notation: str = "gbnf"
    ) -> matchers.Matcher:
        tokenizer = tokenizer_of(tuple(tokens), tuple(stop_tokens), size)
        built = llguidance.LLMatcher(tokenizer, converted(grammar, notation), log_level=0)
        if built.is_error():
            raise ValueError(built.get_error())
        return Matcher(built, stop_tokens)

    return as_target(matcher)


ADAPTERS = (
    Adapter(
        "llguidance",
        "grammar-matcher",
        _load,
        conventions={
            "unfinishable": "allowed",
            "forced-text": "exact",
            "lexing": "greedy",
            "stop-spelling": "ignored",
            "dead-end": "stop-only",
        },
        needs={"llguidance": ">=1.7"},  # Before it, there can be only one stop token.
        devices=("cpu",),
    ),
)
