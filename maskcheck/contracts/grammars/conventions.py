"""The ways in which correct matchers differ, and the probes that tell them apart."""

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase
from maskcheck.kit import Option


def _probe(grammar: str, tokens: tuple[bytes, ...], *accepted: int) -> MatcherCase:
    """Its last token is the stop token."""
    words = Vocabulary(tokens, (len(tokens) - 1,), len(tokens))
    return MatcherCase(grammar, words, tuple(map(Accept, accepted)))


_AB = (b"a", b"b", b"</s>")
# The second value of each of these only widens the band. It must show on its probe, or an exact
# matcher would fit both values, and only the wider one would ever be held against it.
WIDENING = {
    "unfinishable": _probe('root ::= "b" | x\nx ::= "a" x', _AB),
    "forced-text": _probe('root ::= "ab"', (b"a", b"b", b"ab", b"</s>")),
    "lexing": _probe('root ::= x "ab"\nx ::= [ac]+', (b"a", b"b", b"c", b"</s>"), 2, 0),
}
PROBES = (
    *WIDENING.values(),
    _probe('root ::= "a" | "c"', (b"a", b"c")),
    _probe('root ::= "a" [yz] | "b"', _AB, 0),
)
OPTIONS = {
    "unfinishable": Option(("masked", "allowed"), "Text that leads into a rule that never ends."),
    "forced-text": Option(("exact", "narrowed"), "Whether forced text keeps all its spellings."),
    "lexing": Option(("exact", "greedy"), "Whether a lexeme always reads on when it can."),
    "stop-spelling": Option(
        ("ignored", "completes"), "Whether a stop token's bytes can end a sentence."
    ),
    "dead-end": Option(("empty", "stop-only"), "The row when no token is valid."),
}
