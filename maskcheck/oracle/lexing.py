"""The part of a language that is left to a matcher with a greedy lexer.

Such a matcher splits the text into lexemes as it goes. A lexeme starts as any of those that the
grammar allows there. It reads on for as long as one of them can, and no byte is ever taken back.
So `[a-z]+ "s"`, with the first part as one lexeme, never ends.
"""

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

from maskcheck.oracle.earley import Column, Earley, Productions
from maskcheck.oracle.ebnf import Alt, Expr, Ref, Repeat, Rules, Seq, Text
from maskcheck.oracle.grammar import Language, Reading, Recogniser

_FIRST_CODE = 0x10000
"""To the parser, each lexeme is one character. From here on, no code point is a surrogate."""


class _Lexing(NamedTuple):
    column: Column
    """The parser's, before the lexeme that is being read."""
    candidates: tuple[tuple[int, Reading], ...]
    """The lexemes that it may still be. There are none before the first byte."""


class _Lexer:
    def __init__(self, rules: Rules, lexemes: Collection[str], ignored: str | None) -> None:
        self._rules, self._named = rules, lexemes
        self._codes: dict[Expr, int] = {}
        self._lexemes: dict[int, Language] = {}
        outer = {
            name: self._over_lexemes(body) for name, body in rules.items() if name not in lexemes
        }
        self._ignored = self._codes.get(Ref(ignored)) if ignored else None
        productions = Productions(outer, self._over_lexemes(Ref("root")))
        self._parser = Earley(productions, unfinishable=True)
        self.first = _Lexing(self._parser.first, ())

    def _over_lexemes(self, expr: Expr) -> Expr:
        """`expr` with one character in place of each lexeme."""
        match expr:
            case Seq(items) | Alt(items):
                return type(expr)(tuple(map(self._over_lexemes, items)))
            case Repeat(item, least, most):
                return Repeat(self._over_lexemes(item), least, most)
            case Ref(name) if name not in self._named:
                return expr
        if expr not in self._codes:
            self._codes[expr] = _FIRST_CODE + len(self._codes)
            self._lexemes[self._codes[expr]] = Language(self._rules, expr)
        code = self._codes[expr]
        stand_in = Text(chr(code))
        return Repeat(stand_in, 0, 1) if self._lexemes[code].contains(b"") else stand_in

    def read_on(self, state: _Lexing, byte: int) -> _Lexing | None:
        """The state if `byte` continues the lexeme."""
        left = tuple(
            (code, after)
            for code, reading in state.candidates
            if (after := self._lexemes[code].step(reading, byte))
        )
        return _Lexing(state.column, left) if left else None

    def start_anew(self, state: _Lexing, byte: int) -> _Lexing | None:
        """The state if the lexeme ends, and `byte` starts the next."""
        column = self.ended(state)
        if column is None:
            return None
        codes = sorted({wanted[0].start for wanted, _ in column.scanning})
        # Ignored text is owed only between two lexemes.
        others = (self._lexemes[code].first[0] for code in codes if code != self._ignored)
        if column is self._parser.first or not any(first.scanning for first in others):
            codes = [code for code in codes if code != self._ignored]
        fresh = tuple((code, self._lexemes[code].first) for code in codes)
        return self.read_on(_Lexing(column, fresh), byte)

    def ended(self, state: _Lexing) -> Column | None:
        """The parser's column if the lexeme ends here."""
        if not state.candidates:
            return state.column
        whole = {
            code for code, reading in state.candidates if self._lexemes[code].is_sentence(reading)
        }
        if self._ignored in whole and len(whole) > 1:
            return None  # It may be dropped as ignored text, or be parsed. Neither is owed.
        items = tuple(item for wanted, item in state.column.scanning if wanted[0].start in whole)
        return self._parser.column_of(items) if items else None


def greedy(
    dialects: Sequence[Rules], lexemes: Collection[str], ignored: str | None = None
) -> Recogniser[tuple[_Lexing, ...]]:
    """The texts that a greedy lexer takes under each of `dialects`, and splits at the same places.

    A lexeme is a rule named in `lexemes`, or a literal or a class in any other rule.
    """
    lexers = [_Lexer(rules, lexemes, ignored) for rules in dialects]

    def step(states: tuple[_Lexing, ...], byte: int) -> tuple[_Lexing, ...] | None:
        pairs = list(zip(lexers, states, strict=True))
        following = [lexer.read_on(state, byte) for lexer, state in pairs]
        if not any(following):
            following = [lexer.start_anew(state, byte) for lexer, state in pairs]
        return tuple(filter(None, following)) if all(following) else None

    @functools.cache
    def is_sentence(states: tuple[_Lexing, ...]) -> bool:
        columns = (lexer.ended(state) for lexer, state in zip(lexers, states, strict=True))
        return all(column is not None and column.complete for column in columns)

    return Recogniser(tuple(lexer.first for lexer in lexers), step, is_sentence)
