"""A grammar that has been read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from maskcheck.oracle import lexing
from maskcheck.oracle.ebnf import Ref, Rules
from maskcheck.oracle.grammar import Language, Recogniser


@dataclass(frozen=True, eq=False)
class Grammar:
    """Dialects differ in what a few constructs match, so a grammar has two readings."""

    narrow: Rules
    """What it matches in every dialect."""
    wide: Rules
    """What it may match in some dialect."""
    lexemes: frozenset[str]
    """The rules that a matcher with a lexer reads as one piece."""
    ignored: str | None = None
    """The lexeme that may come between any others."""

    @cached_property
    def has_dialects(self) -> bool:
        return self.narrow != self.wide

    @cached_property
    def owed(self) -> Language:
        """The sentences that a matcher must allow."""
        return Language(self.narrow, Ref("root"))

    @cached_property
    def permitted(self) -> Language:
        """The sentences that a matcher may allow."""
        return Language(self.wide, Ref("root")) if self.has_dialects else self.owed

    @cached_property
    def unfinishable(self) -> Language:
        """As `permitted`, but a text may also lead into a rule that never ends."""
        if self.permitted.all_finish:
            return self.permitted
        return Language(self.wide, Ref("root"), unfinishable=True)

    @cached_property
    def greedy(self) -> Recogniser[Any]:
        """The texts that a greedy lexer does not lose."""
        dialects = [self.narrow, self.wide] if self.has_dialects else [self.narrow]
        return lexing.greedy(dialects, self.lexemes, self.ignored)
