"""How the known faults of xgrammar's matcher show. Each is tied to its cause."""

import dataclasses
import re
from collections.abc import Callable, Iterable
from typing import Any

from maskcheck.kit import Ending, Fault, Symptom
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Ref, Repeat, Seq, Text
from maskcheck.oracle.grammar import allowed
from maskcheck.strategies import MatcherCase

Cause = Callable[[MatcherCase, bytes, bytes], bool]
"""Whether a fault explains a wrong bit, given the case, the text so far and the token's bytes."""

_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")
_LONG_ESCAPE = re.compile(r"\\x([0-9a-fA-F]{3,})")
_ESCAPED_CARET = re.compile(r"(?<!\\)\[\\\^")


def _wrong_bits(case: MatcherCase, outcome: Any, extra: bool) -> list[tuple[bytes, bytes]]:
    """The text and the token of each bit that is wrongly set, or clear, in the first such row."""
    words = case.vocabulary
    sentences = case.reading.unfinishable if extra else case.reading.owed
    for look in (look for look in outcome.looks if look.row is not None):
        text = words.text(look.history)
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
    rules, whole = case.reading.wide, text + token
    return "root" in ebnf.reachable(rules, rules["root"]) and any(
        case.reading.permitted.contains(whole[start:end])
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
    return bool(wrong) and all(map(case.reading.unfinishable.starts, repaired))


def _crashes_on_counted_cycle(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
    """A rule is nothing but a counted repetition of itself, perhaps by way of other names."""
    if fault.kind != Ending.CRASHED:
        return False
    rules = case.reading.wide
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


def _misreads(construct: re.Pattern[str]) -> Symptom:
    """The regex has the construct, and the row is right for the regex as xgrammar reads it."""

    def symptom(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
        if case.notation != "regex" or fault.row is None or not construct.search(case.grammar):
            return False
        misread = _LONG_ESCAPE.sub(r"\\u{\1}", _ESCAPED_CARET.sub("[^", case.grammar))
        misread = misread.replace("[^]", "(?s:.)")  # To xgrammar, that class is any character.
        try:
            grammar = dataclasses.replace(case, grammar=misread).reading
        except ValueError:
            return False
        words, look = case.vocabulary, outcome.looks[fault.row]
        text = words.text(look.history)
        owed, permitted = (
            allowed(sentences, text, words.tokens, words.stop_tokens)
            for sentences in (grammar.owed, grammar.unfinishable)
        )
        extra = (words.tokens[token] for token in look.row - permitted - set(words.stop_tokens))
        return owed <= look.row and all(_SURROGATE.search(text + token) for token in extra)

    return symptom


SYMPTOMS: dict[str, Symptom] = {
    "xgrammar-counted-cycle": _crashes_on_counted_cycle,
    "xgrammar-token-inside-token": _masked_by(_holds_earlier_token),
    "xgrammar-recursive-root": _masked_by(_leaves_inner_root),
    "xgrammar-surrogates": _allows_surrogates,
    "xgrammar-regex-long-escape": _misreads(_LONG_ESCAPE),
    "xgrammar-regex-escaped-caret": _misreads(_ESCAPED_CARET),
}
WAYS_ROUND = {
    "xgrammar-false-dead-end": "The same text can still be written in shorter tokens.",
    "xgrammar-recursive-root": "Move the body of root into a rule of its own.",
    "xgrammar-surrogate": 'Decode the output with errors="replace".',
}
