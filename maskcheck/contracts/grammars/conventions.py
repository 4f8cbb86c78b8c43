"""The ways in which correct matchers differ, and the probes that tell them apart."""

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase
from maskcheck.kit import Option
from maskcheck.notations import Notation


def _probe(
    grammar: str, tokens: tuple[bytes, ...], *accepted: int, notation: Notation = "gbnf"
) -> MatcherCase:
    """Its last token is the stop token."""
    words = Vocabulary(tokens, (len(tokens) - 1,), len(tokens))
    return MatcherCase(grammar, words, tuple(map(Accept, accepted)), notation)


_AB = (b"a", b"b", b"</s>")
_ABC = (b"a", b"b", b"c", b"</s>")
_FORCED = (b"a", b"b", b"ab", b"</s>")
# The second value of each of these only widens the band. It must show on its probe, or an exact
# matcher would fit both values, and only the wider one would ever be held against it.
WIDENING = {
    _probe('root ::= "b" | x\nx ::= "a" x', _AB): "unfinishable",
    _probe('root ::= "ab"', _FORCED): "forced-text",
    _probe('root ::= x "ab"\nx ::= [ac]+', _ABC, 2, 0): "lexing",
    # For a target that takes no GBNF.
    _probe("ab", _FORCED, notation="regex"): "forced-text",
    _probe('start: X "ab"\nX: /[ac]+/', _ABC, 2, 0, notation="lark"): "lexing",
}
PROBES = (
    *WIDENING,
    _probe('root ::= "a" | "c"', (b"a", b"c")),
    _probe('root ::= "a" [yz] | "b"', _AB, 0),
    _probe("a|c", (b"a", b"c"), notation="regex"),
)
OPTIONS = {
    "unfinishable": Option(
        ("masked", "allowed"),
        'Whether text may lead into a rule that never ends, such as `x ::= "a" x`.',
    ),
    "forced-text": Option(
        ("exact", "narrowed"),
        "Where one byte must come next, a narrowed row keeps only some of the valid tokens.",
    ),
    "lexing": Option(
        ("exact", "greedy"), "Whether the texts that a greedy lexer cannot read may be masked."
    ),
    "stop-spelling": Option(
        ("ignored", "completes"),
        "Whether a stop token is also allowed where its own bytes complete a sentence.",
    ),
    "dead-end": Option(
        ("empty", "stop-only"),
        "The row when no token is valid. After a row of stop tokens, nothing more is judged.",
    ),
}
