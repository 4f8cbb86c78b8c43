"""Grammars, and walks through them."""

import itertools
from collections.abc import Sequence

from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, chooser, one_in, several
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.aimed import notations
from maskcheck.contracts.grammars.axes import NOTATIONS
from maskcheck.contracts.grammars.case.matcher import MAX_WORK, Accept, MatcherCase, Rollback
from maskcheck.contracts.grammars.strategy.regexes import regex_cases, regex_cases_on
from maskcheck.contracts.grammars.strategy.vocabularies import (
    at_byte_edges,
    cut_to_fit,
    lay_out,
    overlapping,
)
from maskcheck.kit import Scope, Stage
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Seq, Text
from maskcheck.oracle.grammar import allowed, language

_COUNTS = ((0, None), (1, None), (0, 1), (2, None), (2, 2), (0, 2), (1, 3), (2, 3))
_ASCII: tuple[Expr, ...] = (
    *map(Text, ("a", "b", "ab", "bb", "c", "aab", "")),
    Chars((("a", "b"),)),
    Chars((("a", "a"), ("c", "c"))),
    Chars((("a", "a"),), negated=True),
)
# Characters of each UTF-8 length, and ranges that cross from one length or lead byte to the next.
_UNICODE: tuple[Expr, ...] = (
    Chars((("a", "a"),), negated=True),
    *map(Text, ("é", "a", "€", "😀", "aè")),
    Chars((("a", "é"),)),
    Chars((("è", "é"), ("€", "€"))),
    Chars((("é", "€"),)),
    Chars((("€", "😀"),)),
    Chars((("é", "é"),), negated=True),
    Chars((("a", "€"),), negated=True),
)
# The characters of each UTF-8 length. The first leaves out those that GBNF dialects escape apart.
_CODE_POINTS = (
    range(ord("a"), ord("z") + 1),
    range(0xA1, 0x800),
    range(0x800, 0xD800),
    range(0xE000, 0x10000),
    range(0x10000, 0x110000),
)
# What real tokens span or split: words, digits, spaces, punctuation and characters past ASCII.
_REAL_PIECES = (
    *('("true" | "null")', "[0-9]+", '" "*', '" the" "re"?', "[a-e]{1,3}", '("é" | "€" | "😀")'),
    *(r'"{\"" [a-c]+ "\":"', r'("\"," | "\"}")', r'"\n"+', '"[" ("0" ",")* "]"', "[一-丈]+"),
)
_LETTERS = ("[ab]", '"a"', '"b"', '"a"*', '"b"?', "[ab]+")
_WORDS = [Text(word) for word in ("bb", "a", "ab", "aa", "ba", "b", "aba")]


def _expression(choose: Chooser, atoms: Sequence[Expr], depth: int) -> Expr:
    kind = choose(("atom", "sequence", "choice", "repetition")) if depth else "atom"
    if kind == "atom":
        return choose(atoms)
    first = _expression(choose, atoms, depth - 1)
    if kind == "repetition":
        return Repeat(first, *choose(_COUNTS))
    items = first, _expression(choose, atoms, depth - 1)
    return Seq(items) if kind == "sequence" else Alt(items)


@st.composite
def regular_grammars(draw: st.DrawFn, unicode: bool = False) -> str:
    """Grammars without recursion, some with a second rule."""
    choose = chooser(draw)
    atoms = _UNICODE if unicode else _ASCII
    uses_of_x = [Ref("x")] * choose((0, 4))
    rules = {"root": _expression(choose, (*atoms, *uses_of_x), 2)}
    if Ref("x") in ebnf.walk(rules["root"]):
        rules["x"] = _expression(choose, atoms, 1)
    return ebnf.render(rules)


@st.composite
def recursive_grammars(draw: st.DrawFn) -> str:
    """Left, right, centre and mutual recursion. A few have a rule that can never finish."""
    choose = chooser(draw)
    x, inner = Ref("x"), Ref(choose(("x", "root")))
    one, other = choose(_ASCII), _expression(choose, _ASCII, 1)
    loop = Seq(choose(((one, inner, other), (one, inner), (inner, one), (one, inner, inner))))
    body = loop if one_in(choose, 6) else Alt((loop, _expression(choose, _ASCII, 1)))
    roots: tuple[Expr, ...] = x, Alt((x, other)), Seq((x, one)), Repeat(x, 1, 2)
    return ebnf.render({"root": choose(roots), "x": body})


def circular_grammars() -> st.SearchStrategy[str]:
    """One rule that repeats itself, with or without text. Few enough that a check tries all."""
    bodies = itertools.product(("{}", '"a" {}', '{} "a"', '{} | "a"'), ("", "*", "{0,2}", "{2,}"))
    return st.sampled_from([f"root ::= {form.format('root' + count)}" for form, count in bodies])


@st.composite
def repetition_grammars(draw: st.DrawFn) -> str:
    """Repeated short words, so that tokens run on from one repetition into the next."""
    choose = chooser(draw)
    helper = {"x": choose(_WORDS)} if one_in(choose, 2) else {}
    first, second = choose(_WORDS), Ref("x") if helper else choose(_WORDS)
    bodies: tuple[Expr, ...] = (
        Alt((first, second)),
        Seq((first, second)),
        Seq((Repeat(first, 0, 1), second)),
    )
    root: Expr = Repeat(choose(bodies), *choose(_COUNTS))
    if one_in(choose, 2):
        root = Seq((root, choose(_WORDS)))
    return ebnf.render({"root": root, **helper})


def _walk(
    choose: Chooser, grammar: str, words: Vocabulary, length: int
) -> tuple[Accept | Rollback, ...]:
    """Mostly valid tokens, with rejected ones, stop tokens and rollbacks among them."""
    anything = sorted({0, *words.spelled, words.size - 1})
    steps: list[Accept | Rollback] = []
    history: list[int] = []
    for _ in range(length):
        valid = allowed(language(grammar), words.text(history), words.tokens, words.stop_tokens)
        move = choose(("valid",) * 5 + ("any", "rollback", "rollback"))
        if history and (move == "rollback" or not valid or history[-1] in words.stop_tokens):
            count = choose(range(1, len(history) + 1))
            steps.append(Rollback(count, fill=choose((True, False))))
            del history[-count:]
            continue
        token = choose(sorted(valid) if valid and move == "valid" else anything)
        steps.append(Accept(token))
        if token in valid:
            history.append(token)
    return tuple(steps)


@st.composite
def matcher_cases(
    draw: st.DrawFn,
    grammars: st.SearchStrategy[str],
    vocabulary: st.SearchStrategy[Vocabulary] | None = None,
    max_steps: int = 8,
) -> MatcherCase:
    """Walks through `grammars`. By default, each has a vocabulary that is cut to fit it."""
    grammar, choose = draw(grammars), chooser(draw)
    words = cut_to_fit(choose, grammar) if vocabulary is None else draw(vocabulary)
    length = choose(range(min(max_steps, 3), max_steps + 1))
    return MatcherCase(grammar, words, _walk(choose, grammar, words, length))


@st.composite
def cases_on(draw: st.DrawFn, words: Vocabulary) -> MatcherCase:
    """Short walks on a real vocabulary, through grammars that allow a small part of it."""
    choose = chooser(draw)
    grammar = f"root ::= {' '.join(choose(_REAL_PIECES) for _ in range(choose((1, 2, 3))))}"
    length = min(3, MAX_WORK // words.work - 1)
    return MatcherCase(grammar, words, _walk(choose, grammar, words, length))


@st.composite
def overlapping_vocabularies(draw: st.DrawFn) -> Vocabulary:
    return overlapping(chooser(draw))


@st.composite
def redraft_cases(draw: st.DrawFn) -> MatcherCase:
    """Each valid token in turn is accepted and taken back with no fill, as wrong drafts are."""
    choose = chooser(draw)
    middle = " ".join(choose(_LETTERS) for _ in range(choose((1, 2))))
    one, other = several(choose, _LETTERS, 2)
    grammar = f'root ::= "a" {middle} {one} | "b" {middle} {other}'
    words = overlapping(choose)
    valid = allowed(language(grammar), b"", words.tokens, words.stop_tokens)
    # Tokens of one length leave the matcher equally deep, where a stale cache looks fresh.
    tokens = sorted(valid, key=lambda token: len(words.tokens[token]))
    steps = [step for token in tokens for step in (Accept(token), Rollback(1, fill=False))]
    return MatcherCase(grammar, words, tuple(steps))


def _range_end(choose: Chooser, among: range) -> int:
    """A character, often the first or last that shares its leading bytes."""
    code, block = choose(among), choose((1, 1, 2**6, 2**12))
    code = code - code % block + choose((0, block - 1))
    return min(max(code, among[0]), among[-1])


@st.composite
def range_cases(draw: st.DrawFn) -> MatcherCase:
    """A class with any ends, and the characters that tell whether each piece of it is there."""
    choose = chooser(draw)
    lengths = choose(_CODE_POINTS)
    other_lengths = choose(_CODE_POINTS) if one_in(choose, 3) else lengths
    low, high = sorted((_range_end(choose, lengths), _range_end(choose, other_lengths)))
    chars = Chars(((chr(low), chr(high)),), negated=one_in(choose, 4))
    grammar = ebnf.render({"root": Repeat(chars, 1, None) if one_in(choose, 2) else chars})
    characters = at_byte_edges(chars)
    # One character comes in two tokens too, so that the walk can stop inside it.
    split, cut = choose(characters), choose((1, 2, 3))
    halves = [half for half in (split[:cut], split[cut:]) if half]
    words = lay_out(choose, [*halves, *characters], b"</s>")
    return MatcherCase(grammar, words, (Accept(words.tokens.index(halves[0])),))


def circular_cases() -> st.SearchStrategy[MatcherCase]:
    words = Vocabulary((b"a", b"</s>"), (1,), 2)
    return circular_grammars().map(lambda grammar: MatcherCase(grammar, words, (Accept(0),) * 2))


def stages(scope: Scope) -> list[Stage[MatcherCase]]:
    repetition = matcher_cases(repetition_grammars(), overlapping_vocabularies(), 3)
    in_gbnf = [
        Stage("regular", matcher_cases(regular_grammars()), 0.23),
        Stage("unicode", matcher_cases(regular_grammars(unicode=True)), 0.14),
        Stage("ranges", range_cases(), 0.08),
        Stage("recursive", matcher_cases(recursive_grammars()), 0.2),
        Stage("repetition", repetition, 0.2),
        Stage("redraft", redraft_cases(), 0.1),
        Stage("circular", circular_cases(), 0.05),
    ]
    return _taken(scope, gbnf=in_gbnf, regex=[Stage("regex", regex_cases(), 0.15)])


def stages_on(scope: Scope, words: Vocabulary) -> list[Stage[MatcherCase]]:
    in_gbnf, regexes = cases_on(words), regex_cases_on(words)
    return _taken(scope, [Stage("tokenizer", in_gbnf, 1)], [Stage("regex", regexes, 0.15)])


def _taken(
    scope: Scope, gbnf: list[Stage[MatcherCase]], regex: list[Stage[MatcherCase]]
) -> list[Stage[MatcherCase]]:
    """The stages in the notations that the target takes. The others have only aimed cases."""
    taken = [] if NOTATIONS.refusal("gbnf", scope) else gbnf
    taken += [] if NOTATIONS.refusal("regex", scope) else regex
    return taken or [Stage("aimed", st.sampled_from(_aimed_within(scope)), 1)]


def _aimed_within(scope: Scope) -> list[MatcherCase]:
    return [case for case in notations.aimed_cases() if NOTATIONS.fit(case, scope)]


def grammar_matcher_cases() -> st.SearchStrategy[MatcherCase]:
    """Walks through grammars of every kind that a check draws."""
    return st.one_of([stage.cases for stage in stages(Scope({}, frozenset(), frozenset()))])
