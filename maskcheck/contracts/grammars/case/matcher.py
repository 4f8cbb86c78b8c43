"""The case of grammar-matcher: a grammar, a vocabulary, and tokens to accept and roll back."""

from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.batch.vocabulary import Vocabulary, abridged
from maskcheck.notations import Grammar, Notation, read
from maskcheck.oracle.ebnf import Chars, Ref, Repeat, Text, parse, walk

MAX_GRAMMAR = 4000
MAX_PARTS = 200
MAX_STEPS = 512
MAX_WORK = 2**31
"""The most that `Vocabulary.work` may add up to, over all the rows of a case."""
WORK_OF_A_SMALL_CASE = 2**14


def check_grammar(grammar: str) -> None:
    """Raises ValueError unless `grammar` is GBNF, and small enough to shrink."""
    if len(grammar) > MAX_GRAMMAR:
        raise ValueError(f"a grammar may have at most {MAX_GRAMMAR} characters")
    every_part = [part for body in parse(grammar).values() for part in walk(body)]
    parts = [part for part in every_part if not isinstance(part, Text | Chars)]
    if sum(1 + isinstance(part, Ref | Repeat) for part in parts) > MAX_PARTS:
        raise ValueError(f"a grammar may have at most {MAX_PARTS} parts, literals aside")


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
    notation: Notation = "gbnf"
    given: bool = False
    """The grammar is the user's own. Shrinking leaves it as it is."""

    def __post_init__(self) -> None:
        if self.notation == "gbnf" and not self.given:
            check_grammar(self.grammar)
        read(self.grammar, self.notation)
        if len(self.steps) > MAX_STEPS:
            raise ValueError(f"at most {MAX_STEPS} steps are allowed")
        if self.cost * WORK_OF_A_SMALL_CASE > MAX_WORK:
            raise ValueError("there are too many steps for so large a vocabulary")
        for step in self.steps:
            if isinstance(step, Accept) and not 0 <= step.token < self.vocabulary.size:
                raise ValueError(f"token {step.token} is outside the vocabulary")
            if isinstance(step, Rollback) and step.count < 1:
                raise ValueError("a rollback's count must be at least 1")

    @property
    def reading(self) -> Grammar:
        return read(self.grammar, self.notation)

    @property
    def cost(self) -> int:
        rows = 1 + len(self.steps)
        return 1 + rows // 16 + rows * self.vocabulary.work // WORK_OF_A_SMALL_CASE

    def show(self) -> Iterator[str]:
        steps = [
            f"accept {step.token}"
            if isinstance(step, Accept)
            else f"rollback {step.count}{'' if step.fill else ' without a fill'}"
            for step in self.steps
        ]
        lines = abridged(self.grammar.strip("\n").split("\n"), 6 if self.given else 16)
        yield from (
            lines if self.notation in ("gbnf", "lark") else [f"{self.notation} {self.grammar:.200}"]
        )
        yield str(self.vocabulary)
        if steps:
            yield ", ".join(abridged(steps))
