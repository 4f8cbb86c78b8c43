"""The case of grammar-matcher: a grammar, a vocabulary, and tokens to accept and roll back."""

from collections.abc import Iterable
from dataclasses import dataclass

from maskcheck.oracle.ebnf import Ref, Repeat, parse, walk

MAX_GRAMMAR = 2000
MAX_PARTS = 200
MAX_TOKENS = 1024
MAX_TOKEN_BYTES = 32
MAX_SIZE = 2**18
MAX_STEPS = 64


def check_grammar(grammar: str) -> None:
    """Raises ValueError unless the oracle can read `grammar`."""
    if len(grammar) > MAX_GRAMMAR:
        raise ValueError(f"a grammar may have at most {MAX_GRAMMAR} characters")
    parts = [part for body in parse(grammar).values() for part in walk(body)]
    # The oracle recurses through the parts, and twice through a reference or a repetition.
    if sum(1 + isinstance(part, Ref | Repeat) for part in parts) > MAX_PARTS:
        raise ValueError(f"a grammar may have at most {MAX_PARTS} parts")


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[bytes, ...]
    """The bytes of each token. One with none is special, and no grammar allows it."""
    stop_tokens: tuple[int, ...]
    size: int
    """The width of the logits. Ids from `len(tokens)` up are padding."""

    def __post_init__(self) -> None:
        if len(self.tokens) > MAX_TOKENS or any(len(t) > MAX_TOKEN_BYTES for t in self.tokens):
            raise ValueError(f"at most {MAX_TOKENS} tokens of {MAX_TOKEN_BYTES} bytes are allowed")
        if not len(self.tokens) <= self.size <= MAX_SIZE:
            raise ValueError(f"size must be from the number of tokens to {MAX_SIZE}")
        stops = set(self.stop_tokens)
        if not 0 < len(stops & set(range(len(self.tokens)))) == len(self.stop_tokens):
            raise ValueError("stop_tokens must name at least one token, and each once")

    @property
    def spelled(self) -> list[int]:
        """The tokens that have bytes."""
        return [token for token, spelling in enumerate(self.tokens) if spelling]

    def name(self, token: int) -> str:
        """`token` as failures spell it."""
        if not 0 <= token < len(self.tokens):
            return f"{token} ({'padding' if 0 <= token < self.size else 'out of range'})"
        if token in self.stop_tokens:
            return f"{token} (stop)"
        return f"{token} ({quote(self.tokens[token]) if self.tokens[token] else 'special'})"

    def text(self, tokens: Iterable[int]) -> bytes:
        return b"".join(self.tokens[token] for token in tokens)

    def __str__(self) -> str:
        named = [
            f"{token}:{'stop=' * (token in self.stop_tokens)}{quote(spelling)}"
            for token, spelling in enumerate(self.tokens)
            if spelling or token in self.stop_tokens
        ]
        return f"tokens {' '.join(named)}  vocab_size {self.size}"


def quote(text: bytes) -> str:
    return repr(text)[1:]


@dataclass(frozen=True)
class Accept:
    """Offers a token, which the matcher may reject. It is skipped after a stop token."""

    token: int


@dataclass(frozen=True)
class Rollback:
    """Takes back `count` accepted tokens, or all of them if there are fewer."""

    count: int
    fill: bool = True
    """Engines go straight on to the next token, and a fill here could hide a stale cache."""


@dataclass(frozen=True)
class MatcherCase:
    """A row is filled at the start and after each step, but not after a stop token."""

    grammar: str
    vocabulary: Vocabulary
    steps: tuple[Accept | Rollback, ...] = ()

    def __post_init__(self) -> None:
        check_grammar(self.grammar)
        if len(self.steps) > MAX_STEPS:
            raise ValueError(f"at most {MAX_STEPS} steps are allowed")
        for step in self.steps:
            if isinstance(step, Accept) and not 0 <= step.token < self.vocabulary.size:
                raise ValueError(f"token {step.token} is outside the vocabulary")
            if isinstance(step, Rollback) and step.count < 1:
                raise ValueError("a rollback's count must be at least 1")
