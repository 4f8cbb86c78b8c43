"""What the routes from a structural tag to llguidance share."""

import functools
import json
import re
from collections.abc import Callable
from typing import Any

from maskcheck.kit import Target, as_target


def _looks_like_a_token(trigger: bytes) -> bool:
    """llguidance takes such a trigger for the name of a special token."""
    return trigger.startswith(b"<") and trigger.endswith(b">")


def token_triggers(tag: str) -> list[bytes]:
    triggers = (trigger.encode() for trigger in json.loads(tag).get("triggers", ()))
    return list(filter(_looks_like_a_token, triggers))


def added_tokens(tag: str) -> list[bytes]:
    """A model that writes `<tool_call>` has that, and `</tool_call>`, among its tokenizer's added
    tokens. llguidance makes each added token in angle brackets a special one."""
    triggers = token_triggers(tag)
    return [*triggers, *(b"</" + trigger[1:] for trigger in triggers)]


def target_for(to_grammar: Callable[[str], str]) -> Target:
    """`to_grammar` turns a structural tag, as JSON text, into llguidance's Lark."""
    import llguidance

    from maskcheck.fast import matchers

    @functools.lru_cache(maxsize=2)
    def compiled(tag: str, tokens: tuple[bytes, ...], stops: tuple[int, ...], size: int) -> Any:
        if "structures" not in json.loads(tag):
            raise ValueError("llguidance takes only the form with structures and triggers")
        special = added_tokens(tag)
        marked = [b"\xff" + token if token in special else token for token in tokens]
        # Forcing would narrow the masks to the tokenizer's own way to cut a fixed text.
        lark = re.sub(r"^%llguidance \{\}", '%llguidance {"no_forcing": true}', to_grammar(tag))
        tokenizer = matchers.llguidance_tokenizer(marked, stops, size)
        built = llguidance.LLMatcher(tokenizer, lark, log_level=0)
        if built.is_error():
            raise ValueError(built.get_error())
        return built

    def matcher(
        tag: str, tokens: list[bytes], stop_tokens: list[int], size: int
    ) -> matchers.Matcher:
        fresh = compiled(tag, tuple(tokens), tuple(stop_tokens), size)
        return matchers.LlguidanceMatcher(fresh.deep_copy(), stop_tokens)

    return as_target(matcher)
