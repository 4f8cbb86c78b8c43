"""Vocabularies that are cut to fit a grammar."""

import itertools
from collections.abc import Sequence

from maskcheck.batch.choices import Chooser, several
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Seq, Text

# A surrogate, overlong forms, a code point past the last, and a continuation byte on its own.
NOT_UTF8 = (b"\xed\xa0\x80", b"\xc0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\x80")
_STOP_SPELLINGS = (b"</s>", b"</s>", b"</s>", b"b")
_SHORT_WORDS = [bytes(word) for n in (1, 2, 3, 4) for word in itertools.product(b"ab", repeat=n)]


def is_character(code: int) -> bool:
    return 0 <= code < 0xD800 or 0xDFFF < code <= 0x10FFFF


def lay_out(choose: Chooser, spellings: Sequence[bytes], stop: bytes) -> Vocabulary:
    """Gives ids to `spellings` and one or two stop tokens, around the ends of 32-bit words."""
    specials = [b""] * choose((0, 0, 1, 29, 31, 62))
    stops = [stop, b"<|end|>"][: choose((1, 1, 2))]
    before_stops = choose((len(spellings), 0))
    tokens = (*specials, *spellings[:before_stops], *stops, *spellings[before_stops:])
    first_stop, count = len(specials) + before_stops, len(tokens)
    size = choose((count, count + 1, count + -count % 32, count + 33))
    return Vocabulary(tokens, tuple(range(first_stop, first_stop + len(stops))), size)


def around(chars: Chars) -> list[str]:
    """Both ends of each range, and the characters next to them."""
    codes = {ord(end) + step for pair in chars.ranges for end in pair for step in (-1, 0, 1)}
    return [chr(code) for code in sorted(codes) if is_character(code)]


def at_byte_edges(chars: Chars) -> list[bytes]:
    """The characters on both sides of each place where a range's UTF-8 changes in form.

    A matcher that reads bytes splits a range where its length or one of its leading bytes changes,
    and may lose a whole piece. Each piece has both of its ends here.
    """
    starts = {0x80, 0x800, 0xD800, 0xE000, 0x10000}
    for low, high in chars.ranges:
        starts |= {ord(low), (ord(low) + ord(high)) // 2, ord(high) + 1}
        # Each continuation byte holds six bits.
        for end, block in itertools.product((ord(low), ord(high)), (2**6, 2**12, 2**18)):
            block_start = end - end % block
            starts |= {block_start, block_start + block}
    codes = {code for start in starts for code in (start - 1, start)}
    return [chr(code).encode() for code in sorted(codes) if is_character(code)]


def _matches(chars: Chars, char: str) -> bool:
    return any(low <= char <= high for low, high in chars.ranges) != chars.negated


def _sentence(choose: Chooser, rules: ebnf.Rules, expr: Expr, depth: int) -> str:
    """Text that mostly derives from `expr`. Recursion is cut short at `depth`."""
    match expr:
        case Text(text):
            return text
        case Chars():
            return choose([char for char in around(expr) if _matches(expr, char)] or ["a"])
        case Ref(name):
            return _sentence(choose, rules, rules[name], depth - 1) if depth else ""
        case Alt(items):
            parts = [choose(items)]
        case Seq(items):
            parts = list(items)
        case Repeat(item, least, most):
            parts = [item] * min(max(least, 2), most or 2, 3)
    return "".join(_sentence(choose, rules, part, depth) for part in parts)


def _pieces(rules: ebnf.Rules) -> list[bytes]:
    """The literals of a grammar, and the characters at the edges of its classes."""
    pieces = ["a", "b"]
    for body in rules.values():
        for part in ebnf.walk(body):
            if isinstance(part, Text) and part.text:
                pieces.append(part.text)
            elif isinstance(part, Chars):
                pieces += around(part)
    return [piece.encode() for piece in pieces]


def cut_to_fit(choose: Chooser, grammar: str) -> Vocabulary:
    """Tokens cut at any byte from a sentence. Some repeat, and some bytes have none."""
    rules = ebnf.parse(grammar)
    pieces = _pieces(rules)
    text = _sentence(choose, rules, Ref("root"), 4).encode() + choose(pieces)
    tokens: list[bytes] = []
    # The cuts follow one another, so that the tokens can spell the text, split characters included.
    for _ in range(choose(range(2, 8))):
        start = sum(map(len, tokens)) % len(text)
        tokens.append(text[start : start + choose((1, 2, 3))])
    suffixes = [token[1:] for token in tokens if len(token) > 1]
    single_bytes = [bytes([byte]) for byte in sorted(set(text))]
    extras = [*pieces, *suffixes, *tokens, *single_bytes]
    tokens += [choose(extras) for _ in range(choose(range(1, 6)))]
    if "[^" in grammar or not grammar.isascii():
        tokens += several(choose, NOT_UTF8, choose(range(4)))
    return lay_out(choose, tokens, choose(_STOP_SPELLINGS))


def overlapping(choose: Chooser) -> Vocabulary:
    """Many words over two letters, which share prefixes and suffixes."""
    words = several(choose, _SHORT_WORDS, choose(range(6, 15)))
    return Vocabulary((*words, b"</s>"), (len(words),), len(words) + 1)
