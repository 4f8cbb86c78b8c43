"""grammar-matcher: a matcher allows exactly the tokens that keep the text inside its grammar.

matcher = target(grammar, tokens, stop_tokens, vocab_size)
matcher.fill(bitmask, row); matcher.accept(token) -> bool; matcher.rollback(count)
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from maskcheck.cases import grammar_simpler
from maskcheck.cases.grammar import Accept, MatcherCase, Vocabulary, quote
from maskcheck.contracts.base import (
    RUNS,
    Contract,
    Failure,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
)
from maskcheck.contracts.grammar_rows import listed, picture
from maskcheck.contracts.grammar_walk import Look, Outcome, call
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
    tokens, stops = case.vocabulary.tokens, case.vocabulary.stop_tokens
    exact = oracle.language(case.grammar)
    loose = oracle.language(case.grammar, conventions["unfinishable"] == "allowed")
    required = oracle.allowed(exact, text, tokens, stops)
    permitted = required if exact.all_finish else oracle.allowed(loose, text, tokens, stops)
    if conventions["stop-spelling"] == "completes":
        spelled = {stop for stop in stops if exact.contains(text + tokens[stop])}
        required, permitted = required | spelled, permitted | spelled
    if conventions["lexing"] == "greedy":
        required = frozenset(
            token
            for token in required
            if not oracle.contested(case.grammar, text + tokens[token] * (token not in stops))
        )
    if conventions["forced-text"] == "exact":
        return Band(required, permitted)
    forced = oracle.is_forced(exact, text) or (
        not exact.all_finish and oracle.is_forced(loose, text)
    )
    if conventions["lexing"] == "greedy":
        # A greedy lexer sees fewer ways on, so it may find the text forced where it is not.
        forced |= len({tokens[token][:1] for token in required}) <= 1 and required.isdisjoint(stops)
    return Band(required, permitted, forced)


_VERDICTS = {
    ("stop", "extra"): "is allowed, but the sentence is not complete",
    ("stop", "missing"): "is masked, but the sentence is complete",
    ("mask", "extra"): "is allowed, but no sentence goes on that way",
    ("mask", "missing"): "is masked, but a sentence goes on that way",
    ("mask", "not-utf8"): "is allowed, but makes the text invalid UTF-8",
}


def _judge_row(words: Vocabulary, text: bytes, row: frozenset[int], right: Band) -> list[Failure]:
    faults: dict[tuple[str, str], set[int]] = {}
    for token in (row - right.permitted) | right.missing(row, words):
        name = "stop" if token in words.stop_tokens else "mask"
        kind = "extra" if token in row else "missing"
        if name == "mask" and _breaks_utf8(text, token, words):
            kind = "not-utf8"
        faults.setdefault((name, kind), set()).add(token)
    return [
        Failure(
            name,
            f"After {quote(text)}, token {words.name(min(wrong))} {_VERDICTS[name, kind]}.",
            (f"allowed {listed(row)}   required {listed(right.required)}",),
            kind,
            picture=picture(row, wrong, words),
        )
        for (name, kind), wrong in sorted(faults.items())
    ]


def _breaks_utf8(text: bytes, token: int, words: Vocabulary) -> bool:
    spelling = words.tokens[token] if token < len(words.tokens) else b""
    return bool(spelling) and not oracle.language("root ::= [^]*").starts(text + spelling)


def _judge_answer(
    words: Vocabulary, look: Look, rows: Mapping[tuple[int, ...], tuple[frozenset[int], Band]]
) -> list[Failure]:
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
    return [Failure("accept", sentence, (f"allowed {listed(row)}",))]


def _judge_fill(words: Vocabulary, look: Look) -> list[Failure]:
    if look.strayed:
        return [Failure("buffer", "A fill of row 1 changed another row.", kind="other-row")]
    if look.row is None or not (stale := look.row ^ look.over_ones):
        return []
    sentence = f"The bit of token {words.name(min(stale))} depends on what the buffer held."
    details = (f"over zeros {listed(look.row)}   over ones {listed(look.over_ones)}",)
    return [Failure("buffer", sentence, details, picture=picture(look.over_ones, stale, words))]


def _judge_return(
    words: Vocabulary, look: Look, row: frozenset[int], earlier: frozenset[int]
) -> list[Failure]:
    """After a rejection or a rollback, the matcher is where it has been before."""
    if not (changed := row ^ earlier):
        return []
    cause = "A rollback to" if look.after == "rollback" else "A rejected token after"
    text, token = quote(words.text(look.history)), words.name(min(changed))
    sentence = f"{cause} {text} changed the bit of token {token}."
    details = (f"allowed {listed(row)}   before {listed(earlier)}",)
    return [Failure(look.after, sentence, details, picture=picture(row, changed, words))]


def _judge_looks(
    case: MatcherCase, looks: Outcome, conventions: Mapping[str, str]
) -> list[Failure]:
    """The failures of the first look that is wrong, since later ones follow from it.

    The `row` of a failure is the index of that look.
    """
    words, signals = case.vocabulary, conventions["dead-end"] == "stop-only"
    rows: dict[tuple[int, ...], tuple[frozenset[int], Band]] = {}
    for index, look in enumerate(looks):
        if failures := _judge_answer(words, look, rows) or _judge_fill(words, look):
            return failures
        if look.row is None:
            continue
        if look.after in ("reject", "rollback"):
            failures = _judge_return(words, look, look.row, rows[look.history][0])
        else:
            text = words.text(look.history)
            right = band(case, text, conventions)
            rows[look.history] = look.row, right
            failures = _judge_row(words, text, look.row, right)
            if signals and not right.missing(frozenset(), words):
                if look.row == set(words.stop_tokens):
                    return []
                if not look.row:
                    sentence = f"After {quote(text)}, the row is empty, not the stop tokens alone."
                    failures = [Failure("stop", sentence, kind="dead-end")]
        if failures:
            return [replace(failure, row=index) for failure in failures]
    return []


def _probe(grammar: str, tokens: tuple[bytes, ...], *accepted: int) -> MatcherCase:
    """Its last token is the stop token."""
    words = Vocabulary(tokens, (len(tokens) - 1,), len(tokens))
    return MatcherCase(grammar, words, tuple(map(Accept, accepted)))


_AB = (b"a", b"b", b"</s>")
# The second value of each of these only widens the band. It must show on its probe, or an exact
# matcher would fit both values, and only the wider one would ever be held against it.
_WIDENING = {
    "unfinishable": _probe('root ::= "b" | x\nx ::= "a" x', _AB),
    "forced-text": _probe('root ::= "ab"', (b"a", b"b", b"ab", b"</s>")),
    "lexing": _probe('root ::= x "ab"\nx ::= [ac]+', (b"a", b"b", b"c", b"</s>"), 2, 0),
}
_PROBES = (
    *_WIDENING.values(),
    _probe('root ::= "a" | "c"', (b"a", b"c")),
    _probe('root ::= "a" [yz] | "b"', _AB, 0),
)
_CONVENTIONS = {
    "unfinishable": Option(("masked", "allowed"), "Text that leads into a rule that never ends."),
    "forced-text": Option(("exact", "narrowed"), "Whether forced text keeps all its spellings."),
    "lexing": Option(("exact", "greedy"), "Whether a lexeme always reads on when it can."),
    "stop-spelling": Option(
        ("ignored", "completes"), "Whether a stop token's bytes can end a sentence."
    ),
    "dead-end": Option(("empty", "stop-only"), "The row when no token is valid."),
}


def judge(
    case: MatcherCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Iterator[Failure]:
    yield from _judge_looks(case, outcome, conventions)
    for key, probe in _WIDENING.items():
        exact, wide = _CONVENTIONS[key].values
        if (
            outcome
            and case == probe
            and conventions[key] == wide
            and not _judge_looks(case, outcome, {**conventions, key: exact})
        ):
            yield Failure("mask", f"The rows are those of {key}={exact}, not {wide}.", kind=key)


def stages(scope: Scope) -> list[Stage[MatcherCase]]:
    from maskcheck.strategies import grammar as some

    repetition = some.matcher_cases(some.repetition_grammars(), some.overlapping_vocabularies(), 3)
    return [
        Stage("regular", some.matcher_cases(some.regular_grammars()), 0.25),
        Stage("unicode", some.matcher_cases(some.regular_grammars(unicode=True)), 0.2),
        Stage("recursive", some.matcher_cases(some.recursive_grammars()), 0.2),
        Stage("repetition", repetition, 0.2),
        Stage("redraft", some.redraft_cases(), 0.1),
        Stage("circular", some.circular_cases(), 0.05),
    ]


def reached(case: MatcherCase, outcome: Outcome) -> set[str]:
    words, sentences = case.vocabulary, oracle.language(case.grammar)
    tags = {
        "refused": not outcome,
        "unfinishable-rule": not sentences.all_finish,
        "padding": words.size > len(words.tokens),
        "second-word": len(words.tokens) > 32,
        "rejected-token": any(look.after == "reject" for look in outcome),
        "rollback": any(look.after == "rollback" for look in outcome),
        "rollback-over-stop": any(
            look.token in words.stop_tokens and look.after == "accept" for look in outcome[:-1]
        ),
    }
    found = {tag for tag, seen in tags.items() if seen}
    for text in {words.text(look.history) for look in outcome if look.row is not None}:
        if not oracle.allowed(sentences, text, words.tokens, words.stop_tokens):
            found.add("dead-end" if text else "dead-end-at-start")
        if text.decode(errors="ignore").encode() != text:
            found.add("split-character")
    return found


def show(case: MatcherCase) -> list[str]:
    steps = [
        f"accept {step.token}"
        if isinstance(step, Accept)
        else f"rollback {step.count}{'' if step.fill else ' without a fill'}"
        for step in case.steps
    ]
    return [*case.grammar.split("\n"), str(case.vocabulary), *[", ".join(steps)] * bool(steps)]


CONTRACT = Contract(
    name="grammar-matcher",
    summary="A matcher allows exactly the tokens that keep the text inside its grammar.",
    case_type=MatcherCase,
    signature=Signature(("grammar", "tokens", "stop_tokens", "vocab_size")),
    properties=(
        RUNS,
        Property("mask", "A token is allowed exactly when the text can still become a sentence."),
        Property("stop", "A stop token is allowed exactly when the sentence is complete."),
        Property("accept", "A token is accepted exactly when the row allows it."),
        Property("reject", "A rejected token changes nothing."),
        Property("rollback", "A rollback restores the earlier row, across a stop token too."),
        Property("buffer", "A fill ignores the row's old contents and touches no other row."),
    ),
    examples=500,
    stages=stages,
    call=call,
    judge=judge,
    show=show,
    conventions=_CONVENTIONS,
    probes=_PROBES,
    simpler=grammar_simpler.matcher_cases,
    reached=reached,
)
