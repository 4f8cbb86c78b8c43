"""grammar-matcher: a matcher allows exactly the tokens that keep the text inside its grammar.

matcher = target(grammar, tokens, stop_tokens, vocab_size)
matcher.fill(bitmask, row); matcher.accept(token) -> bool; matcher.rollback(count)
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from maskcheck.cases import grammar_simpler
from maskcheck.cases.grammar import Accept, MatcherCase, abridged
from maskcheck.contracts.grammar_matcher import conventions
from maskcheck.contracts.grammar_matcher.aimed import aimed_cases
from maskcheck.contracts.grammar_matcher.call import Outcome, call
from maskcheck.contracts.grammar_matcher.judge import judge
from maskcheck.kit import (
    RUNS,
    BitsPicture,
    Cases,
    Conclusion,
    Contract,
    Conventions,
    Inputs,
    Property,
    Scope,
    Signature,
    Stage,
    read_tokenizer,
)
from maskcheck.oracle import grammar as oracle


def stages(scope: Scope) -> list[Stage[MatcherCase]]:
    from maskcheck.strategies import grammar as some

    repetition = some.matcher_cases(some.repetition_grammars(), some.overlapping_vocabularies(), 3)
    return [
        Stage("regular", some.matcher_cases(some.regular_grammars()), 0.23),
        Stage("unicode", some.matcher_cases(some.regular_grammars(unicode=True)), 0.14),
        Stage("ranges", some.range_cases(), 0.08),
        Stage("recursive", some.matcher_cases(some.recursive_grammars()), 0.2),
        Stage("repetition", repetition, 0.2),
        Stage("redraft", some.redraft_cases(), 0.1),
        Stage("circular", some.circular_cases(), 0.05),
    ]


def cases_from(inputs: Mapping[str, str]) -> Cases[MatcherCase]:
    from maskcheck.strategies.grammar import cases_on

    stage = Stage("tokenizer", cases_on(read_tokenizer(inputs["tokenizer"])), 1)
    return replace(
        CONTRACT.cases,
        stages=lambda scope: [stage],
        examples=20,
        aimed=lambda scope: (),
        shipped=None,
        # At its true cost, a case would use up the shrinking budget before it lost a token.
        cost=lambda case: min(case.cost, 5),
    )


def tags_of(case: MatcherCase, outcome: Outcome) -> set[str]:
    words, sentences = case.vocabulary, oracle.language(case.grammar)
    tags = {
        "refused": not outcome,
        "compiled": bool(outcome),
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


def conclude(reached: Mapping[str, int]) -> Conclusion:
    refused = reached.get("refused", 0)
    total = refused + reached.get("compiled", 0)
    return Conclusion((f"refused: {refused} of {total} grammars",) if refused else ())


def show(case: MatcherCase) -> Iterator[str]:
    steps = [
        f"accept {step.token}"
        if isinstance(step, Accept)
        else f"rollback {step.count}{'' if step.fill else ' without a fill'}"
        for step in case.steps
    ]
    yield from abridged(case.grammar.split("\n"))
    yield str(case.vocabulary)
    if steps:
        yield ", ".join(abridged(steps))


CONTRACT: Contract[MatcherCase, Outcome] = Contract(
    name="grammar-matcher",
    summary="A matcher allows exactly the tokens that keep the text inside its grammar.",
    signature=Signature(
        ("grammar", "tokens", "stop_tokens", "vocab_size"), uses_device=False, builds_object=True
    ),
    properties=(
        RUNS,
        Property("mask", "A token is allowed exactly when the text can still become a sentence."),
        Property("stop", "A stop token is allowed exactly when the sentence is complete."),
        Property("accept", "A token is accepted exactly when the row allows it."),
        Property("reject", "A rejected token changes nothing."),
        Property("rollback", "A rollback restores the earlier row, across a stop token too."),
        Property("buffer", "A fill ignores the row's old contents and touches no other row."),
    ),
    cases=Cases(
        type=MatcherCase,
        stages=stages,
        examples=500,
        show=show,
        aimed=aimed_cases,
        cost=lambda case: case.cost,
        shipped=Path(__file__).with_name("cases"),
        simpler=grammar_simpler.matcher_cases,
        conclude=conclude,
    ),
    call=call,
    judge=judge,
    tags=tags_of,
    pictures=(BitsPicture,),
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES),
    inputs=Inputs(("tokenizer",), cases_from),
    position=50,
)
