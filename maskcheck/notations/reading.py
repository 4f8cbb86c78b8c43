"""The notations, and the reader of each."""

import contextlib
import functools
import graphlib
import json
import re
from typing import Literal

from maskcheck.notations import regexes
from maskcheck.notations.grammar import Grammar
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Chars, Ref, Rules, Text, Unreadable

Notation = Literal["gbnf", "lark", "regex", "choice"]
"""The text of a "choice" is a JSON list of strings."""

MAX_CHARACTERS = 200_000
_GBNF_RULE = re.compile(r"^[ \t]*[\w-]+[ \t]*::=", re.MULTILINE)
_LARK_RULE = re.compile(r"^[ \t]*(%\w|[?!]*[\w-]+[ \t]*:(?!:))", re.MULTILINE)
_ALL_BUT_A_LINE_FEED = Chars((("\n", "\n"),), negated=True)


def notation_of(grammar: str) -> Notation:
    """That of a grammar file. vLLM and llguidance also tell the two apart by their rules."""
    return "lark" if _LARK_RULE.search(grammar) and not _GBNF_RULE.search(grammar) else "gbnf"


@functools.lru_cache(maxsize=512)
def read(text: str, notation: Notation) -> Grammar:
    """Raises `Unreadable`, a ValueError that names the line or the place."""
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(f"it has more than the limit of {MAX_CHARACTERS:,} characters")
    if surrogate := re.search("[\ud800-\udfff]", text):
        raise Unreadable.at(text, surrogate.start(), "it is not valid Unicode")
    match notation:
        case "gbnf":
            # llama.cpp's manual does not define the dot, and llguidance reads it as in a regex.
            wide = ebnf.parse(text)
            narrow = ebnf.parse(text, _ALL_BUT_A_LINE_FEED) if "." in text else wide
            return Grammar(narrow, wide, _without_recursion(wide) - {"root"})
        case "lark":
            from maskcheck.notations import lark  # Its library takes a while to import.

            return lark.read(text)
        case "regex":
            narrow, wide = ({"root": regexes.parse(text, wide=wide)} for wide in (False, True))
            return Grammar(narrow, wide, frozenset(["root"]))
        case "choice":
            rules = {"root": ebnf.one_of([Text(choice) for choice in _choices(text)])}
            return Grammar(rules, rules, frozenset(["root"]))


def _without_recursion(rules: Rules) -> frozenset[str]:
    """The rules that lead to no recursion."""
    order = graphlib.TopologicalSorter(
        {
            name: [part.name for part in ebnf.walk(body) if isinstance(part, Ref)]
            for name, body in rules.items()
        }
    )
    # A cycle holds back only the rules that lead to it.
    with contextlib.suppress(graphlib.CycleError):
        order.prepare()
    names: set[str] = set()
    while ready := order.get_ready():
        names.update(ready)
        order.done(*ready)
    return frozenset(names)


def _choices(text: str) -> list[str]:
    try:
        choices = json.loads(text)
    except (ValueError, RecursionError):
        choices = None
    if not (isinstance(choices, list) and choices and all(isinstance(c, str) for c in choices)):
        raise Unreadable("""it should be a JSON list of strings, such as '["yes", "no"]'""")
    if any(map(ebnf.is_surrogate, "".join(choices))):
        raise Unreadable("a choice is not valid Unicode")
    return choices
