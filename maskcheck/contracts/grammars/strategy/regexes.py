"""Regexes, in the part of the syntax that every dialect has."""

from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, chooser, one_in
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.strategy.walks import Walks

_ATOMS = (
    *("a", "b", "1", "é", "😀", " ", '"', "/", "#", "-", "."),
    *(r"\d", r"\w", r"\s", r"\D", r"\W", r"\S"),
    *(r"\.", r"\\", r"\*", r"\(", r"\[", r"\|", r"\$", r"\/", r"\n", r"\t", r"\x41", r"\u00e9"),
)
_MEMBERS = (
    *("a", "b-d", "0-9", "é", "α-ω", " ", ".", "*", "|", "$", '"', "/"),  # noqa: RUF001
    *(r"\d", r"\w", r"\s", r"\S", r"\-", r"\]", r"\\", r"\^", r"\n", r"\x00-\x1f"),
)
_SMALL_PART_OF_A_VOCABULARY = (
    *("[0-9]{4}-[0-9]{2}", "(true|null), [a-e]{1,3};", r'\{"[a-c]+": [0-9]+\}', "[一-丈]+(é|€|😀)"),
)
_COUNTS = ("?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}")


def _class(choose: Chooser) -> str:
    members = list(dict.fromkeys(choose(_MEMBERS) for _ in range(choose((1, 2, 3)))))
    # Negated, a class with \S might be left with no character.
    negation = "^" if r"\S" not in members and one_in(choose, 3) else ""
    return f"[{negation}{''.join(members)}{choose(('', '', '', '-'))}]"


def _item(choose: Chooser, depth: int) -> str:
    kind = choose(("atom", "atom", "class", "group") if depth else ("atom", "atom", "class"))
    if kind == "group":
        item = f"{choose(('(', '(?:'))}{_alternatives(choose, depth - 1)})"
    else:
        item = _class(choose) if kind == "class" else choose(_ATOMS)
    return item + choose(_COUNTS) if one_in(choose, 2) else item


def _alternatives(choose: Chooser, depth: int) -> str:
    def sequence() -> str:
        return "".join(_item(choose, depth) for _ in range(choose((1, 1, 2, 2, 3, 0))))

    return "|".join(sequence() for _ in range(choose((1, 1, 2, 3))))


@st.composite
def regex_cases(draw: st.DrawFn) -> MatcherCase:
    choose = chooser(draw)
    pattern = _alternatives(choose, 1) or "a"
    return Walks(pattern, "regex").in_pieces(choose)


@st.composite
def regex_cases_on(draw: st.DrawFn, words: Vocabulary) -> MatcherCase:
    choose = chooser(draw)
    return Walks(choose(_SMALL_PART_OF_A_VOCABULARY), "regex").on(words, choose)
