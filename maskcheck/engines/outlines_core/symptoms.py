"""How the known faults of outlines-core's guide for a regex show. Each is tied to its cause."""

import json
from collections.abc import Callable
from typing import Any

from maskcheck.kit import Fault, Symptom
from maskcheck.oracle.grammar import allowed
from maskcheck.strategies import MatcherCase

Cause = Callable[[MatcherCase, bytes, bytes], bool]
"""Whether a fault explains a masked token, given the case, the text so far and the token's bytes.
A stop token has none."""


def _ends_one_byte_past_a_match(case: MatcherCase, text: bytes, token: bytes) -> bool:
    whole, grammar = text + token, case.reading
    return (
        bool(token) and grammar.permitted.contains(whole[:-1]) and not grammar.owed.contains(whole)
    )


def _prefers_a_shorter_match(case: MatcherCase, text: bytes, token: bytes) -> bool:
    """A search, which takes the first alternative that matches, stops short of the sentence."""
    import regex

    sentence = (case.reading.owed.completion(text + token) or b"").decode()
    if case.notation == "choice":
        first = next(one for one in json.loads(case.grammar) if sentence.startswith(one))
        return bool(first != sentence)
    try:
        found = regex.match(case.grammar, sentence, timeout=1)
    except (regex.error, TimeoutError):
        return False
    return found is not None and found.end() < len(sentence)


def _masked_by(cause: Cause) -> Symptom:
    def symptom(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
        if fault.kind != "missing":
            return False
        words, look = case.vocabulary, outcome.looks[fault.row]
        text = words.text(look.history)
        lost = allowed(case.reading.owed, text, words.tokens, words.stop_tokens) - look.row
        tokens = [b"" if token in words.stop_tokens else words.tokens[token] for token in lost]
        # One row may show both faults.
        return any(cause(case, text, token) for token in tokens) and all(
            _ends_one_byte_past_a_match(case, text, token)
            or _prefers_a_shorter_match(case, text, token)
            for token in tokens
        )

    return symptom


SYMPTOMS: dict[str, Symptom] = {
    "outlines-first-alternative": _masked_by(_prefers_a_shorter_match),
    "outlines-regex-past-a-match": _masked_by(_ends_one_byte_past_a_match),
}
WAYS_ROUND = {
    "outlines-first-alternative": "Put the longer alternative first, and use no lazy repetition.",
    "outlines-regex-past-a-match": "End the regex with a fixed character, such as a line break.",
}
