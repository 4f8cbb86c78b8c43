"""Judges what was seen of a matcher against the language of its grammar."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from maskcheck.batch.vocabulary import Vocabulary, quote
from maskcheck.contracts.grammars.call.matcher import Look, Outcome
from maskcheck.contracts.grammars.call.rows import allowed, listed, picture, readable
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.conventions import OPTIONS, WIDENING
from maskcheck.kit import Fault, Judgement, Scope, Tested, impact
from maskcheck.oracle import grammar as oracle


@dataclass(frozen=True)
class Band:
    """The right rows at one place: those that hold `required` and lie within `permitted`."""

    required: frozenset[int]
    permitted: frozenset[int]
    narrowed: bool = False
    """The text is forced here, so a row may leave out any token, but must leave a way on."""

    def missing(self, row: frozenset[int], words: Vocabulary) -> frozenset[int]:
        # Forced text that no single byte spells may have no spelling in the target's tokenizer.
        if self.narrowed and (row or all(len(words.tokens[t]) > 1 for t in self.required)):
            return frozenset()
        return self.required - row


def band(case: MatcherCase, text: bytes, conventions: Mapping[str, str]) -> Band:
    grammar, words = case.reading, case.vocabulary
    tokens, stops = words.tokens, words.stop_tokens
    is_greedy = conventions["lexing"] == "greedy"
    owed = [grammar.owed, grammar.greedy] if is_greedy else [grammar.owed]
    loose = grammar.unfinishable if conventions["unfinishable"] == "allowed" else grammar.permitted
    required = frozenset.intersection(*(allowed(sentences, text, words) for sentences in owed))
    permitted = allowed(loose, text, words)
    if conventions["stop-spelling"] == "completes":
        required |= {s for s in stops if all(one.contains(text + tokens[s]) for one in owed)}
        permitted |= {s for s in stops if loose.contains(text + tokens[s])}
    if conventions["forced-text"] == "exact":
        return Band(required, permitted)
    # A greedy lexer sees fewer ways on, so it may find the text forced where it is not.
    forced = any(oracle.is_forced(sentences, text) for sentences in (*owed, loose))
    return Band(required, permitted, forced)


_VERDICTS = {
    ("stop", "extra"): "is allowed, but the sentence is not complete",
    ("stop", "missing"): "is masked, but the sentence is complete",
    ("mask", "extra"): "is allowed, but no sentence goes on that way",
    ("mask", "missing"): "is masked, but a sentence goes on that way",
    ("mask", "not-utf8"): "is allowed, but makes the text invalid UTF-8",
}


def _last_of(text: bytes) -> str:
    return quote(text) if len(text) <= 80 else f"{len(text):,} bytes that end {quote(text[-40:])}"


def _judge_row(case: MatcherCase, text: bytes, row: frozenset[int], right: Band) -> list[Fault]:
    words = case.vocabulary
    faults: dict[tuple[str, str], set[int]] = {}
    for token in (row - right.permitted) | right.missing(row, words):
        name = "stop" if token in words.stop_tokens else "mask"
        kind = "extra" if token in row else "missing"
        if name == "mask" and _breaks_utf8(text, token, words):
            kind = "not-utf8"
        faults.setdefault((name, kind), set()).add(token)
    return [
        Fault(
            name,
            f"After {_last_of(text)}, token {words.name(min(wrong))} {_VERDICTS[name, kind]}.",
            (
                *_wrong_string(case, text, min(wrong), is_allowed=kind != "missing"),
                f"allowed {listed(row)}   required {listed(right.required)}",
            ),
            kind,
            picture=picture(row, wrong, words),
            impact=impact.VALID_TOKEN_LOST if kind == "missing" else impact.FORBIDDEN_TOKEN,
        )
        for (name, kind), wrong in sorted(faults.items())
    ]


def _wrong_string(case: MatcherCase, text: bytes, token: int, is_allowed: bool) -> Iterator[str]:
    """The output that a wrong bit lets through, or stands in the way of."""
    words = case.vocabulary
    if token in words.stop_tokens:
        verdict = "admits the invalid" if is_allowed else "refuses the valid"
        yield f"it {verdict} string {readable(text)}"
    elif token < len(words.tokens) and words.tokens[token]:
        longer = text + words.tokens[token]
        if is_allowed:
            yield f"it admits {readable(longer)}, which starts no valid string"
        elif sentence := case.reading.owed.completion(longer):
            yield f"it refuses the valid string {readable(sentence)}, spelled with that token"


def _breaks_utf8(text: bytes, token: int, words: Vocabulary) -> bool:
    spelling = words.tokens[token] if token < len(words.tokens) else b""
    return bool(spelling) and not oracle.language("root ::= [^]*").starts(text + spelling)


def _judge_answer(
    words: Vocabulary, look: Look, rows: Mapping[tuple[int, ...], tuple[frozenset[int], Band]]
) -> list[Fault]:
    """Whether `accept` agreed with the row before it, which was right."""
    if look.token is None:
        return []
    accepted = look.after == "accept"
    before = look.history[:-1] if accepted else look.history
    row, right = rows[before]
    # A narrowed row leaves out tokens that may still be accepted.
    if accepted == (look.token in row) or (right.narrowed and look.token in right.permitted - row):
        return []
    verdict = "accepted, but the row masks" if accepted else "rejected, but the row allows"
    sentence = (
        f"After {quote(words.text(before))}, token {words.name(look.token)} was {verdict} it."
    )
    return [Fault("accept", sentence, (f"allowed {listed(row)}",))]


def _judge_fill(words: Vocabulary, look: Look) -> list[Fault]:
    if look.strayed:
        return [Fault("buffer", "A fill of row 1 changed another row.", kind="other-row")]
    if look.row is None or not (stale := look.row ^ look.over_ones):
        return []
    sentence = f"The bit of token {words.name(min(stale))} depends on what the buffer held."
    details = (f"over zeros {listed(look.row)}   over ones {listed(look.over_ones)}",)
    return [Fault("buffer", sentence, details, picture=picture(look.over_ones, stale, words))]


def _judge_return(
    words: Vocabulary, look: Look, row: frozenset[int], earlier: frozenset[int]
) -> list[Fault]:
    """After a rejection or a rollback, the matcher is where it has been before."""
    if not (changed := row ^ earlier):
        return []
    cause = "A rollback to" if look.after == "rollback" else "A rejected token after"
    text, token = quote(words.text(look.history)), words.name(min(changed))
    sentence = f"{cause} {text} changed the bit of token {token}."
    details = (f"allowed {listed(row)}   before {listed(earlier)}",)
    return [Fault(look.after, sentence, details, picture=picture(row, changed, words))]


def _judge_looks(
    case: MatcherCase, looks: Sequence[Look], conventions: Mapping[str, str]
) -> Judgement:
    """Stops at the first look that is wrong, since later ones follow from it.

    The `row` of a fault is the index of that look.
    """
    words = case.vocabulary
    signals_dead_ends = conventions["dead-end"] == "stop-only"
    rows: dict[tuple[int, ...], tuple[frozenset[int], Band]] = {}
    for index, look in enumerate(looks):
        if look.token is not None:
            yield Tested("accept")
        if faults := _judge_answer(words, look, rows) or _judge_fill(words, look):
            yield from faults
            return
        if look.row is None:
            continue
        if look.after in ("reject", "rollback"):
            yield Tested("buffer", look.after)
            faults = _judge_return(words, look, look.row, rows[look.history][0])
        else:
            yield Tested("buffer", "mask", "stop")
            text = words.text(look.history)
            right = band(case, text, conventions)
            rows[look.history] = look.row, right
            faults = _judge_row(case, text, look.row, right)
            may_be_dead_end = not right.missing(frozenset(), words)
            if signals_dead_ends and may_be_dead_end:
                if look.row == set(words.stop_tokens):
                    return
                if not look.row:
                    sentence = f"After {quote(text)}, the row is empty, not the stop tokens alone."
                    faults = [Fault("stop", sentence, kind="dead-end")]
        if faults:
            yield from (replace(fault, row=index) for fault in faults)
            return


def judge(
    case: MatcherCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield from _judge_looks(case, outcome.looks, conventions)
    if outcome.looks and (key := WIDENING.get(case)):
        exact, wide = OPTIONS[key].values
        under_exact = _judge_looks(case, outcome.looks, {**conventions, key: exact})
        if conventions[key] == wide and not any(isinstance(said, Fault) for said in under_exact):
            yield Fault("mask", f"The rows are those of {key}={exact}, not {wide}.", kind=key)
