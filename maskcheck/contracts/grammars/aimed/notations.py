"""Fixed regexes, Lark grammars and lists of choices, at the places where converters go wrong."""

from collections.abc import Iterator

from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.strategy.walks import Walks
from maskcheck.notations import Notation

_WRITTEN: dict[Notation, tuple[str, ...]] = {
    "regex": (
        # What an operator applies to, and alternatives that are empty or start one another.
        *("ab+|c", "(a|)b{0}c", "a|ab", r"1(\.5)?", "a{2,}b{1,3}", "a+?b", "^a$"),
        # Signs that mean something in a regex, or in what it is converted to.
        *(r"\.\\\/", '"#/', r"[.|$^][a\-c][a-][\]\\]", r"\x41\u00e9\t", r"\x41b", r"[\^a]"),
        # Each shorthand, alone, in a class and in a negated one.
        *(r"\d\w\s.", r"\D\W\S", r"[\d_][\w.][\s,]", r"[^\d\s][^\W_][\S ]"),
        *("é+😀{2}", "(?i)a[b-c]"),
    ),
    "lark": (
        'start: "a" ["b"] ("c" | "d".."f")~1..2 "g"i',
        'start: NUMBER ("," WORD)*\nWORD: /[a-z]/+\n%import common.NUMBER\n%ignore " "',
    ),
    "choice": (r'["a", "a b", ""]', r'["a.b|c*", "\"\\\n", "é😀"]'),
}


def aimed_cases() -> Iterator[MatcherCase]:
    for notation, texts in _WRITTEN.items():
        for text in texts:
            yield from filter(None, Walks(text, notation).covering())
