"""How the known faults of xgrammar's matcher show. Each is tied to its cause."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from maskcheck.kit import Ending, Fault, Symptom
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Ref, Repeat, Seq, Text
from maskcheck.oracle.grammar import allowed, language
from maskcheck.strategies import MatcherCase

Cause = Callable[[MatcherCase, bytes, bytes], bool]
"""Whether a fault explains a wrong bit, given the case, the text so far and the token's bytes."""

_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")


def _wrong_bits(case: MatcherCase, outcome: Any, extra: bool) -> list[tuple[bytes, bytes]]:
    """The text and the token of each bit that is wrongly set, or clear, in the first such row."""
    words = case.vocabulary
    for look in (look for look in outcome if look.row is not None):
        text, sentences = words.text(look.history), language(case.grammar, extra)
        right = allowed(sentences, text, words.tokens, words.stop_tokens)
        if wrong := (look.row - right if extra else right - look.row) - set(words.stop_tokens):
            return [(text, b"".join(words.tokens[token : token + 1])) for token in wrong]
    return []


def holds_earlier_token(ordinary: Iterable[bytes], token: bytes) -> bool:
    """In sorted order, a run of tokens up to this one holds the first of them, not as a prefix."""
    ordered = sorted(one for one in ordinary if one and one <= token)
    return any(
        len(inner) > 1
        and not token.startswith(inner)
        and all(inner in between for between in ordered[place:])
        for place, inner in enumerate(ordered)
        if inner in token
    )


def _holds_earlier_token(case: MatcherCase, text: bytes, token: bytes) -> bool:
    words = case.vocabulary
    ordinary = (one for place, one in enumerate(words.tokens) if place not in words.stop_tokens)
    return holds_earlier_token(ordinary, token)


def _leaves_inner_root(case: MatcherCase, text: bytes, token: bytes) -> bool:
    """The root rule uses itself, and a sentence ends strictly inside the token."""
    rules, whole = ebnf.parse(case.grammar), text + token
    return "root" in ebnf.reachable(rules, rules["root"]) and any(
        language(case.grammar).contains(whole[start:end])
        for end in range(len(text) + 1, len(whole))
        for start in range(end)
    )


def _masked_by(cause: Cause) -> Symptom:
    def symptom(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
        if (fault.property, fault.kind) != ("mask", "missing"):
            return False
        # One row may show both faults.
        wrong = _wrong_bits(case, outcome, extra=False)
        return any(cause(case, *bit) for bit in wrong) and all(
            _holds_earlier_token(case, *bit) or _leaves_inner_root(case, *bit) for bit in wrong
        )

    return symptom


def _allows_surrogates(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
    """Every wrong token would be right if its surrogates were the characters just before them."""
    if (fault.property, fault.kind) != ("mask", "not-utf8"):
        return False
    wrong = _wrong_bits(case, outcome, extra=True)
    repaired = [
        _SURROGATE.sub(lambda found: "\ud7ff".encode()[: len(found[0])], text + token)
        for text, token in wrong
    ]
    return bool(wrong) and all(map(language(case.grammar, True).starts, repaired))


def _crashes_on_counted_cycle(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
    """A rule is nothing but a counted repetition of itself, perhaps by way of other names."""
    if fault.kind != Ending.CRASHED:
        return False
    rules = ebnf.parse(case.grammar)
    for name, part in rules.items():
        counted = False
        for _ in range(len(case.grammar)):  # No chain of parts is longer, unless it is a cycle.
            if isinstance(part, Repeat) and (part.least > 1 or (part.most or 0) > 1):
                part, counted = part.item, True
            elif isinstance(part, Ref) and part.name != name:
                part = rules[part.name]
            elif isinstance(part, Seq):
                solid = [item for item in part.items if item != Text("")]
                part = solid[0] if len(solid) == 1 else part
        if counted and part == Ref(name):
            return True
    return False


SYMPTOMS: dict[str, Symptom] = {
    "xgrammar-counted-cycle": _crashes_on_counted_cycle,
    "xgrammar-token-inside-token": _masked_by(_holds_earlier_token),
    "xgrammar-recursive-root": _masked_by(_leaves_inner_root),
    "xgrammar-surrogates": _allows_surrogates,
}
