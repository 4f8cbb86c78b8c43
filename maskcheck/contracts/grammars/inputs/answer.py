"""What a check says about the user's own grammar, beside its findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from maskcheck.constraints.grammar_file import Written
from maskcheck.contracts.grammars.call.matcher import Outcome
from maskcheck.contracts.grammars.call.rows import allowed, readable
from maskcheck.contracts.grammars.case.matcher import MatcherCase, Rollback
from maskcheck.kit import Conclusion, Fault


class Seen(Enum):
    REFUSED = auto()
    WALKED = auto()
    LEXER_LOSES = auto()
    LEXER_IS_STUCK = auto()
    DIALECT_ADMITS = auto()
    DIALECT_REFUSES = auto()


@dataclass(frozen=True)
class Evidence:
    grammar: str
    seen: Seen
    text: bytes = b""


@dataclass
class LeftOut:
    too_long: int = 0
    for_nightly: bool = False


_LINES = {
    Seen.LEXER_LOSES: "its greedy lexer refuses the valid string {}",
    Seen.LEXER_IS_STUCK: "its greedy lexer can go no further after {}, which is incomplete",
    Seen.DIALECT_ADMITS: "it admits {}, which other dialects refuse",
    Seen.DIALECT_REFUSES: "it refuses {}, which other dialects admit",
}


def _is_one_character(spelling: bytes) -> bool:
    text = spelling.decode(errors="ignore")
    return len(text) == 1 and text.encode() == spelling


def is_about_tokens(case: MatcherCase, outcome: Outcome | None, fault: Fault) -> bool:
    """Whether a fault leaves the strings of the grammar as they are. Only that may be excused."""
    if not case.given or fault.kind == "not-utf8":
        return True
    if outcome is None or fault.row is None:
        return False
    if any(isinstance(step, Rollback) and not step.fill for step in case.steps):
        return True
    look, words = outcome.looks[fault.row], case.vocabulary
    lost = allowed(case.reading.owed, words.text(look.history), words) - (look.row or frozenset())
    loses_a_character = any(_is_one_character(words.tokens[token]) for token in lost)
    return (fault.property, fault.kind) == ("mask", "missing") and not loses_a_character


def evidence_of(case: MatcherCase, outcome: Outcome) -> list[Evidence]:
    """The differences that are no fault, each with a string that the target's rows showed."""
    if not case.given:
        return []
    if not outcome.looks:
        return [Evidence(case.grammar, Seen.REFUSED, outcome.refusal.encode())]
    first: dict[Seen, bytes] = {Seen.WALKED: b""}
    for look in outcome.looks:
        if look.row is not None:
            text = case.vocabulary.text(look.history)
            for seen, shown in _differences(case, text, look.row):
                if seen not in first:
                    sentences = (
                        case.reading.owed if seen is Seen.LEXER_LOSES else case.reading.permitted
                    )
                    whole = shown if seen is Seen.LEXER_IS_STUCK else sentences.completion(shown)
                    first[seen] = whole or shown
    return [Evidence(case.grammar, seen, text) for seen, text in first.items()]


def _differences(
    case: MatcherCase, text: bytes, row: frozenset[int]
) -> Iterator[tuple[Seen, bytes]]:
    grammar, words = case.reading, case.vocabulary
    if not grammar.owed.starts(text):
        return
    owed, stops = allowed(grammar.owed, text, words), frozenset(words.stop_tokens)
    if row == stops and owed and not allowed(grammar.greedy, text, words):
        yield Seen.LEXER_IS_STUCK, text
    disputed = (
        allowed(grammar.permitted, text, words) - owed if grammar.has_dialects else frozenset()
    )
    lost = owed - row
    if lost & stops and not grammar.greedy.contains(text):
        yield Seen.LEXER_LOSES, text
    groups = {
        Seen.LEXER_LOSES: lost and lost - allowed(grammar.greedy, text, words),
        Seen.DIALECT_ADMITS: disputed & row,
        Seen.DIALECT_REFUSES: disputed - row,
    }
    for seen, tokens in groups.items():
        spellings = (words.tokens[token] for token in sorted(tokens - stops))
        # Past ASCII, the disputed sets are drawn wide, and hold characters that no dialect admits.
        telling = bytes.isascii if seen is Seen.DIALECT_REFUSES else bool
        if (
            spelling := next(filter(telling, filter(_is_one_character, spellings)), None)
        ) is not None:
            yield seen, text + spelling


def conclude(
    grammars: Sequence[Written], evidence: Sequence[Evidence], left_out: Mapping[Written, LeftOut]
) -> Conclusion:
    lines, problems = [], []
    for written in grammars:
        shortest: dict[Seen, bytes] = {}
        for one in sorted(evidence, key=lambda one: (len(one.text), one.text)):
            if one.grammar == written.text:
                shortest.setdefault(one.seen, one.text)
        if Seen.REFUSED in shortest and Seen.WALKED not in shortest:
            problems.append(f"the target refuses {written.name}: {shortest[Seen.REFUSED].decode()}")
            continue
        if Seen.WALKED not in shortest:
            problems.append(f"no string of {written.name} was walked")
        said = [
            line.format(readable(shortest[seen]))
            for seen, line in _LINES.items()
            if seen in shortest
        ]
        said += _what_was_left_out(left_out.get(written, LeftOut()))
        lines += [f"{written.name}: {line}" for line in said]
    return Conclusion(tuple(lines), tuple(problems))


def _what_was_left_out(left_out: LeftOut) -> Iterator[str]:
    if left_out.too_long:
        yield f"not walked, since they are too long to judge: {left_out.too_long} of its strings"
    if left_out.for_nightly:
        yield "it is too large for a quick check to take every branch; --profile nightly does"
