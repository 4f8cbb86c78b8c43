"""Grammars, vocabularies cut to fit them, and walks through both."""

import itertools
from collections.abc import Sequence

from hypothesis import strategies as st

from maskcheck.cases.grammar import Accept, MatcherCase, Rollback, Vocabulary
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
# A surrogate, overlong forms, a code point past the last, and a continuation byte on its own.
_NOT_UTF8 = (b"\xed\xa0\x80", b"\xc0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\x80")
_LETTERS = ("[ab]", '"a"', '"b"', '"a"*', '"b"?', "[ab]+")
_STOP_SPELLINGS = (b"</s>", b"</s>", b"</s>", b"b")


def _expression(draw: st.DrawFn, atoms: Sequence[Expr], depth: int) -> Expr:
    shape = draw(st.integers(0, 3)) if depth else 0
    if shape == 0:
        return draw(st.sampled_from(atoms))
    if shape == 3:
        return Repeat(_expression(draw, atoms, depth - 1), *draw(st.sampled_from(_COUNTS)))
    items = _expression(draw, atoms, depth - 1), _expression(draw, atoms, depth - 1)
    return Seq(items) if shape == 1 else Alt(items)


@st.composite
def regular_grammars(draw: st.DrawFn, unicode: bool = False) -> str:
    """Grammars without recursion, some with a second rule."""
    atoms = _UNICODE if unicode else _ASCII
    helper = {"x": _expression(draw, atoms, 1)} if draw(st.booleans()) else {}
    root = _expression(draw, (*atoms, *[Ref(name) for name in helper] * 4), 2)
    return ebnf.render({"root": root, **(helper if Ref("x") in ebnf.walk(root) else {})})


@st.composite
def recursive_grammars(draw: st.DrawFn) -> str:
    """Left, right, centre and mutual recursion. A few have a rule that can never finish."""
    inner = Ref(draw(st.sampled_from(("x", "root"))))
    one, other = _expression(draw, _ASCII, 0), _expression(draw, _ASCII, 1)
    shapes = (one, inner, other), (one, inner), (inner, one), (one, inner, inner)
    loop = Seq(draw(st.sampled_from(shapes)))
    body = Alt((loop, _expression(draw, _ASCII, 1))) if draw(st.integers(0, 5)) < 5 else loop
    x = Ref("x")
    roots: tuple[Expr, ...] = x, Alt((x, other)), Seq((x, one)), Repeat(x, 1, 2)
    return ebnf.render({"root": draw(st.sampled_from(roots)), "x": body})


def circular_grammars() -> st.SearchStrategy[str]:
    """One rule that repeats itself, with or without text. Few enough that a check tries all."""
    bodies = itertools.product(("{}", '"a" {}', '{} "a"', '{} | "a"'), ("", "*", "{0,2}", "{2,}"))
    return st.sampled_from([f"root ::= {form.format('root' + count)}" for form, count in bodies])


@st.composite
def repetition_grammars(draw: st.DrawFn) -> str:
    """Repeated short words, so that tokens run on from one repetition into the next."""
    words = st.sampled_from([Text(word) for word in ("bb", "a", "ab", "aa", "ba", "b", "aba")])
    first, second, named = draw(words), draw(words), draw(st.booleans())
    parts = (first, Ref("x") if named else second)
    bodies: tuple[Expr, ...] = Alt(parts), Seq(parts), Seq((Repeat(first, 0, 1), parts[1]))
    body = draw(st.sampled_from(bodies))
    root: Expr = Repeat(body, *draw(st.sampled_from(_COUNTS)))
    root = Seq((root, draw(words))) if draw(st.booleans()) else root
    return ebnf.render({"root": root, **({"x": second} if named else {})})


def lay_out(draw: st.DrawFn, spellings: Sequence[bytes], stop: bytes) -> Vocabulary:
    """Gives ids to `spellings` and one or two stop tokens, around the ends of 32-bit words."""
    tokens, stops = list(spellings), draw(st.sampled_from((1, 1, 2)))
    at = draw(st.sampled_from((len(tokens), 0)))
    tokens[at:at] = [stop, b"<|end|>"][:stops]
    special = draw(st.sampled_from((0, 0, 1, 29, 31, 62)))
    count = special + len(tokens)
    size = draw(st.sampled_from((count, count + 1, -(-count // 32) * 32, count + 33)))
    first = special + at
    return Vocabulary((*[b""] * special, *tokens), tuple(range(first, first + stops)), size)


def _around(chars: Chars) -> list[bytes]:
    """Both ends of each range, and what lies just outside them."""
    codes = {ord(end) + step for pair in chars.ranges for end in pair for step in (-1, 0, 1)}
    return [chr(c).encode() for c in sorted(codes) if 0 <= c < 0xD800 or 0xDFFF < c <= 0x10FFFF]


def _sentence(draw: st.DrawFn, rules: ebnf.Rules, expr: Expr, depth: int) -> bytes:
    """Text that mostly derives from `expr`. Recursion is cut short at `depth`."""
    match expr:
        case Text(text):
            return text.encode()
        case Chars():
            inside = [c for c in _around(expr) if language(ebnf.render({"root": expr})).contains(c)]
            return draw(st.sampled_from(inside or [b"a"]))
        case Ref(name):
            return _sentence(draw, rules, rules[name], depth - 1) if depth else b""
        case Alt(items):
            parts = [draw(st.sampled_from(items))]
        case Seq(items):
            parts = list(items)
        case Repeat(item, least, most):
            parts = [item] * min(max(least, 2), most or 2, 3)
    return b"".join(_sentence(draw, rules, part, depth) for part in parts)


@st.composite
def vocabularies(draw: st.DrawFn, grammar: str) -> Vocabulary:
    """Tokens cut at any byte from a sentence. Some repeat, and some bytes have none."""
    rules, pieces = ebnf.parse(grammar), [b"a", b"b"]
    for part in (part for body in rules.values() for part in ebnf.walk(body)):
        if isinstance(part, Text) and part.text:
            pieces.append(part.text.encode())
        elif isinstance(part, Chars):
            pieces += _around(part)
    text = _sentence(draw, rules, Ref("root"), 4) + draw(st.sampled_from(pieces))
    tokens: list[bytes] = []
    # The cuts follow one another, so that the tokens can spell the text, split characters included.
    for length in draw(st.lists(st.integers(1, 3), min_size=2, max_size=7)):
        start = sum(map(len, tokens)) % len(text)
        tokens.append(text[start : start + length])
    suffixes = [token[1:] for token in tokens if token[1:]]
    extra = [*pieces, *suffixes, *tokens, *(bytes([byte]) for byte in sorted(set(text)))]
    tokens += draw(st.lists(st.sampled_from(extra), min_size=1, max_size=5))
    if "[^" in grammar or not grammar.isascii():
        tokens += draw(st.lists(st.sampled_from(_NOT_UTF8), max_size=3, unique=True))
    return lay_out(draw, tokens, draw(st.sampled_from(_STOP_SPELLINGS)))


@st.composite
def overlapping_vocabularies(draw: st.DrawFn) -> Vocabulary:
    """Many words over two letters, which share prefixes and suffixes."""
    words = [bytes(word) for n in (1, 2, 3, 4) for word in itertools.product(b"ab", repeat=n)]
    chosen = draw(st.lists(st.sampled_from(words), min_size=6, max_size=14, unique=True))
    return Vocabulary((*chosen, b"</s>"), (len(chosen),), len(chosen) + 1)


@st.composite
def matcher_cases(
    draw: st.DrawFn,
    grammars: st.SearchStrategy[str],
    vocabulary: st.SearchStrategy[Vocabulary] | None = None,
    max_steps: int = 8,
) -> MatcherCase:
    """Mostly valid tokens, with rejected ones, stop tokens and rollbacks among them."""
    grammar = draw(grammars)
    words = draw(vocabularies(grammar) if vocabulary is None else vocabulary)
    spelled = [token for token, spelling in enumerate(words.tokens) if spelling]
    anything = sorted({0, *spelled, words.size - 1})
    steps: list[Accept | Rollback] = []
    history: list[int] = []
    for _ in range(draw(st.integers(min(max_steps, 3), max_steps))):
        move, pick = divmod(draw(st.integers(0, 255)), 32)
        stopped = bool(history) and history[-1] in words.stop_tokens
        valid = sorted(
            allowed(language(grammar), words.text(history), words.tokens, words.stop_tokens)
        )
        if history and (stopped or move >= 6 or not valid):
            count = 1 + pick % len(history)
            steps.append(Rollback(count, fill=move % 2 == 0))
            del history[-count:]
            continue
        choices = valid if valid and move < 5 else anything
        steps.append(Accept(token := choices[pick % len(choices)]))
        history += [token] * (token in valid)
    return MatcherCase(grammar, words, tuple(steps))


@st.composite
def redraft_cases(draw: st.DrawFn) -> MatcherCase:
    """Each valid token in turn is accepted and taken back with no fill, as wrong drafts are."""
    middle = " ".join(draw(st.lists(st.sampled_from(_LETTERS), min_size=1, max_size=2)))
    one, other = draw(st.permutations(_LETTERS))[:2]
    grammar = f'root ::= "a" {middle} {one} | "b" {middle} {other}'
    words = draw(overlapping_vocabularies())
    valid = allowed(language(grammar), b"", words.tokens, words.stop_tokens)
    # Tokens of one length leave the matcher equally deep, where a stale cache looks fresh.
    tokens = sorted(valid, key=lambda token: len(words.tokens[token]))
    steps = [step for token in tokens for step in (Accept(token), Rollback(1, fill=False))]
    return MatcherCase(grammar, words, tuple(steps))


def circular_cases() -> st.SearchStrategy[MatcherCase]:
    words = Vocabulary((b"a", b"</s>"), (1,), 2)
    return circular_grammars().map(lambda grammar: MatcherCase(grammar, words, (Accept(0),) * 2))
