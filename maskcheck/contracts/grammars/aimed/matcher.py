"""Fixed matcher cases, past the counts, lengths and depths at which real matchers change path."""

import itertools
from collections.abc import Iterator, Sequence

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.aimed import notations
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase, Rollback
from maskcheck.contracts.grammars.strategy.vocabularies import NOT_UTF8, at_byte_edges
from maskcheck.kit import Scope
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Chars

_CLASSES = (
    # Scripts as people write them, of 2, 3 and 4 bytes.
    *("[\u0430-\u044f]", "[À-ɏ]", "[一-龥]", "[가-힣]", "[😀-🙏]", "[𠀀-𪛟]"),
    # Every length at once, each end inside a lead byte's block; and both sides of the surrogates.
    *("[b-𪛟]", "[ࠁ-\ud7fb]", "[\ue001-\U0010fffd]"),
    *("[^一-龥]", "[^😀-🙏]"),
    # More ranges than a small table holds.
    "[" + "".join(f"{chr(code)}-{chr(code + 1)}" for code in range(0x100, 0x100 + 4 * 65, 4)) + "]",
)


def aimed_cases(scope: Scope) -> Iterator[MatcherCase]:
    yield from _classes()
    yield from _escapes()
    yield from _large_counts()
    yield from _long_tokens()
    yield from _large_grammars()
    yield from _deep_histories()
    yield from _large_vocabularies()
    yield from notations.aimed_cases()


def _case(grammar: str, tokens: Sequence[bytes], *steps: bytes | Rollback) -> MatcherCase:
    """A token is accepted by its spelling. The stop token comes last."""
    words = Vocabulary((*tokens, b"</s>"), (len(tokens),), len(tokens) + 1)
    walk = (s if isinstance(s, Rollback) else Accept(words.tokens.index(s)) for s in steps)
    return MatcherCase(grammar, words, tuple(walk))


def _classes() -> Iterator[MatcherCase]:
    for written in _CLASSES:
        grammar = f"root ::= {written}"
        chars = ebnf.parse(grammar)["root"]
        assert isinstance(chars, Chars)
        characters = at_byte_edges(chars)
        yield _case(grammar, characters)
        lead_bytes = sorted({character[:1] for character in characters})
        yield _case(grammar, lead_bytes)


def _escapes() -> Iterator[MatcherCase]:
    """A JSON string, and the bytes that C strings and byte tables treat apart."""
    tokens = (b'"', b"\\", b"n", b"\n", b"\t", b"\x00", b"a\x00a", b"\x1f", b" ", b"\x7f", b"\xfe")
    string = r'root ::= "\"" ([^"\\\n\t] | "\\" ["\\n])* "\""'
    yield _case(string, tokens, b'"', b"a\x00a", b"\\", b'"', b"\x00", b'"')
    yield _case("root ::= [a-z]", (b"a", *NOT_UTF8, b"\xff"))
    yield _case(r"root ::= [\u4e00-\u9fa5]", ("一".encode(), "道".encode(), b"u", b"4"))
    yield _case(r'root ::= "\u00e9"', ("é".encode(), b"\xe9", b"u"))
    yield _case(r"root ::= [^\x00-\x1F]", (b"\x00", b"\x1f", b" ", b"x"))
    yield _case(r"root ::= [\]a]", (b"]", b"a", b"\\", b"["))


def _large_counts() -> Iterator[MatcherCase]:
    """Matchers unroll a repetition up to some count, often 128, and keep a counter beyond it."""
    sixteen = b"a" * 16
    tokens = (b"a", sixteen, b"c")
    for counts, last in (("{0,130}", 130), ("{129,131}", 131), ("{130,}", 131), ("{257}", 257)):
        strides, singles = divmod(last - 3, 16)
        walk = [sixteen] * strides + [b"a"] * (singles + 3)
        yield _case(f'root ::= "a"{counts} "c"', tokens, *walk, b"c")
    # A schema's maxLength becomes such a count. Each walk ends on the last "a" that is allowed.
    hundred = b"a" * 100
    for counts, last in (("{0,2000}", 2000), ("{1100}", 1100), ("{2,4100}", 4100)):
        walk = [hundred] * (last // 100 - 1) + [hundred[1:], b"a"]
        yield _case(f'root ::= "a"{counts} "c"', (b"a", hundred[1:], hundred, b"c"), *walk, b"c")


def _long_tokens() -> Iterator[MatcherCase]:
    """The last byte alone decides. Real vocabularies have tokens of 128 bytes and more."""
    tokens = [b"a" * length + last for length in (8, 32, 128, 199) for last in (b"c", b"x")]
    yield _case('root ::= "a"* "c"', tokens, tokens[-1], tokens[-2])


def _large_grammars() -> Iterator[MatcherCase]:
    words = ["".join(letters) for letters in itertools.product("abcdefg", repeat=3)]
    tokens = [word.encode() for word in words[::17] + words[255:262]]
    yield _case("root ::= " + " | ".join(f'"{word}"' for word in words[:260]), tokens, tokens[-3])
    names = [f"r{word}" for word in words[:65]]
    rules = "".join(f'\n{name} ::= "{name[1:]}"' for name in names)
    yield _case(f"root ::= {' | '.join(names)}{rules}", [word.encode() for word in words[60:70]])
    fifty = b"a" * 50
    yield _case(f'root ::= "{"a" * 300}b"', (fifty, b"a", b"b"), *[fifty] * 6, b"b")


def _deep_histories() -> Iterator[MatcherCase]:
    """More open brackets than a fixed stack holds, and a rollback past a capped history."""
    nested = 'root ::= x\nx ::= "(" x ")" | "a"'
    opens, closes = b"(" * 20, b")" * 20
    yield _case(nested, (opens, closes, b"a", b")"), *[opens] * 13, b"a", *[closes] * 13)
    yield _case(nested, (b"(", b")", b"a"), *[b"("] * 258, Rollback(257), b"a", b")")


def _large_vocabularies() -> Iterator[MatcherCase]:
    # Over a thousand tokens are allowed, and as many masked. Lists of ids then give way to bits.
    endings = [bytes(pair) for pair in itertools.product(range(ord("0"), ord("Q")), repeat=2)]
    yield _case('root ::= "a" [0-P]*', [first + rest for first in (b"a", b"b") for rest in endings])
    # Ids past 16 bits, and many stop tokens.
    first = 2**16
    tokens = (*[b""] * first, b"a", b"b", *(b"<%d>" % index for index in range(9)))
    words = Vocabulary(tokens, tuple(range(first + 2, len(tokens))), len(tokens) + 21)
    yield MatcherCase('root ::= "a"', words, (Accept(first), Accept(len(tokens) - 1)))
