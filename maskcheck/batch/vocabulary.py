"""The bytes of the token that each column of the logits stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# These leave room for the vocabularies of real models.
MAX_TOKENS = 2**19
MAX_TOKEN_BYTES = 1024
MAX_VOCABULARY_BYTES = 3 << 20
MAX_SIZE = 2**19


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[bytes, ...]
    """The bytes of each token. One with none is special, and no grammar allows it."""
    stop_tokens: tuple[int, ...]
    size: int
    """The width of the logits. Ids from `len(tokens)` up are padding."""

    def __post_init__(self) -> None:
        lengths = list(map(len, self.tokens))
        if len(lengths) > MAX_TOKENS or max(lengths, default=0) > MAX_TOKEN_BYTES:
            raise ValueError(f"at most {MAX_TOKENS} tokens of {MAX_TOKEN_BYTES} bytes are allowed")
        if sum(lengths) > MAX_VOCABULARY_BYTES:
            raise ValueError(f"the tokens may have at most {MAX_VOCABULARY_BYTES} bytes in all")
        if not len(self.tokens) <= self.size <= MAX_SIZE:
            raise ValueError(f"size must be from the number of tokens to {MAX_SIZE}")
        stops = {token for token in self.stop_tokens if 0 <= token < len(self.tokens)}
        if not stops or len(stops) < len(self.stop_tokens):
            raise ValueError("stop_tokens must name at least one token, and each once")

    @property
    def work(self) -> int:
        """What it takes to judge one row: a look at each token, and a longer one at each byte."""
        return len(self.tokens) + 32 * sum(map(len, self.tokens))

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
        return f"tokens {' '.join(abridged(named, 24))}  vocab_size {self.size}"


def abridged(items: Sequence[str], most: int = 16) -> list[str]:
    """The first and the last of a long list. The case file has the rest."""
    if len(items) <= most:
        return list(items)
    return [*items[: most // 2], f"... {len(items) - most} more ...", *items[-(most // 2) :]]


def quote(text: bytes) -> str:
    return repr(text)[1:]
