"""grammar-matcher: a matcher allows exactly the tokens that keep the text inside its grammar.

matcher = target(grammar, tokens, stop_tokens, vocab_size, notation="gbnf")
matcher.fill(bitmask, row); matcher.accept(token) -> bool; matcher.rollback(count)
"""

from pathlib import Path

from maskcheck.contracts.grammars import conventions, shrink, tags
from maskcheck.contracts.grammars.aimed.matcher import aimed_cases
from maskcheck.contracts.grammars.axes import MATCHER_AXES
from maskcheck.contracts.grammars.call.matcher import Outcome, call
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.inputs.cases import for_matchers
from maskcheck.contracts.grammars.judge.matcher import judge
from maskcheck.contracts.grammars.strategy.matcher import stages
from maskcheck.kit import RUNS, BitsPicture, Cases, Contract, Conventions, Property, Signature

_CASES = Cases(
    type=MatcherCase,
    stages=stages,
    examples=500,
    show=MatcherCase.show,
    aimed=aimed_cases,
    cost=lambda case: case.cost,
    shipped=Path(__file__).parents[1] / "corpus" / "grammar-matcher",
    simpler=shrink.matcher_cases,
    conclude=tags.count_refusals,
)
GRAMMAR_MATCHER: Contract[MatcherCase, Outcome] = Contract(
    name="grammar-matcher",
    summary="A matcher allows exactly the tokens that keep the text inside its grammar.",
    signature=Signature(
        ("grammar", "tokens", "stop_tokens", "vocab_size"),
        keywords=("notation",),
        only_by_name=("notation",),
        uses_device=False,
        builds_object=True,
        fills_bitmask=True,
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
    cases=_CASES,
    call=call,
    judge=judge,
    tags=tags.matcher_tags,
    pictures=(BitsPicture,),
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES),
    domain=MATCHER_AXES.domain(),
    inputs=for_matchers(_CASES),
    position=50,
)
