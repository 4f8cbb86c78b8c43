"""Reads the dialect of Lark that llguidance and xgrammar take.

It adds `{n,m}`, dashes in names and `%llguidance` to Lark's own, and its strings are JSON's.
"""

import functools
import importlib.resources
import json
import re
from collections.abc import Iterator

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from maskcheck.notations import regexes
from maskcheck.notations.grammar import Grammar
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Chars, Expr, Ref, Repeat, Seq, Text, Unreadable

_SYNTAX = r"""
start: (_item? _NEWLINE)*
_item: definition | ignore | import_one | import_some | options

definition: _SHAPING? NAME ":" choice
ignore: "%ignore" choice
import_one: "%import" "common" "." NAME ("->" NAME)?
import_some: "%import" "common" "(" NAME ("," NAME)* ")"
options: ("%llguidance" | "%grammar_options") OPTIONS

choice: sequence (_BAR sequence)*
sequence: (_atom | repeat)* _ALIAS?
repeat: _atom (SUFFIX | COUNTS | TILDE)
_atom: "(" choice ")" | maybe | range | NAME | STRING | REGEX
maybe: "[" choice "]"
range: STRING ".." STRING

// These shape the parse tree, and have no effect on what matches.
_SHAPING: /[?!]+/
_ALIAS: /->[ \t]*[\w-]+/

NAME: /_*[A-Za-z](\w|-(?!>))*/
STRING: /"(\\.|[^"\\\n])*"i?/
REGEX: /\/(\\.|[^\/\\\n])+\/[imslux]*/
SUFFIX: /[*+?]/
COUNTS: /\{[ \t]*([0-9]+[ \t]*(,[ \t]*[0-9]*)?|,[ \t]*[0-9]+)[ \t]*\}/
TILDE: /~[ \t]*[0-9]+([ \t]*\.\.[ \t]*[0-9]+)?/
OPTIONS: /\{[^{}]*\}/
_BAR.2: /(\n(\s|(#|\/\/)[^\n]*\n)*)?\|/
_NEWLINE: /\n(\s|(#|\/\/)[^\n]*\n)*/

%ignore /[ \t\r]+/
%ignore /(#|\/\/)[^\n]*/
"""
# The others change which texts match.
_HARMLESS_OPTIONS = {"no_forcing", "allow_initial_skip"}
# Lark defines these two with lazy repetitions. Engines differ on a line feed inside a string.
_RESTATED = {
    "ESCAPED_STRING": (r'"([^"\\\n]|\\.)*"', r'"([^"\\]|\\.)*"'),
    "C_COMMENT": (r"/\*([^*]|\*+[^*/])*\*+/",) * 2,
}
_IGNORED = "%ignore"


@functools.cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr")


def read(text: str) -> Grammar:
    statements = _statements(text)
    narrow, wide = (_Reader(statements, wide) for wide in (False, True))
    ignored = _IGNORED if _IGNORED in wide.rules else None
    return Grammar(narrow.rules, wide.rules, frozenset(wide.terminals), ignored)


def _statements(text: str) -> list[Tree[Token]]:
    try:
        return list(_trees(_parser().parse(text + "\n")))
    except (UnexpectedCharacters, UnexpectedToken) as error:
        offset = min(error.pos_in_stream or 0, len(text))
        rest = text[offset:].partition("\n")[0].strip()
        if not rest:
            raise Unreadable.at(text, offset, "it ends too early") from None
        cause = f"{rest!r:.60} is a mistake, or a part of Lark that cannot be judged"
        raise Unreadable.at(text, offset, cause) from None


def _trees(tree: Tree[Token]) -> Iterator[Tree[Token]]:
    return (child for child in tree.children if isinstance(child, Tree))


def _tokens(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]


@functools.cache
def _common() -> dict[str, Tree[Token]]:
    """The terminals that `%import common` offers, from the lark package."""
    source = importlib.resources.files("lark").joinpath("grammars/common.lark").read_text("utf-8")
    return {_tokens(tree)[0]: next(_trees(tree)) for tree in _statements(source)}


def _is_terminal(name: str) -> bool:
    return name.lstrip("_")[0].isupper()


class _Reader:
    """A name gets a colon, so that a rule called `root` is not taken for the start."""

    def __init__(self, statements: list[Tree[Token]], wide: bool) -> None:
        self._wide = wide
        self.rules: dict[str, Expr] = {"root": Ref("start:")}
        self.terminals: set[str] = set()
        self._uses: dict[str, Token] = {}
        self._ignores = any(statement.data == "ignore" for statement in statements)
        self._ignored: list[Expr] = []
        self._line = 1
        try:
            for statement in statements:
                self._read(statement)
            self._check_names()
        except ValueError as error:
            raise Unreadable(f"line {self._line}: {error}") from None
        if "start:" not in self.rules:
            raise Unreadable("there is no rule named start")
        if self._ignores:
            self._add_ignored()

    def _read(self, statement: Tree[Token]) -> None:
        names = _tokens(statement)
        self._line = (names[0].line if names else None) or self._line
        match statement.data:
            case "definition":
                is_terminal = _is_terminal(names[0])
                self._define(names[0], self._expr(next(_trees(statement)), is_terminal, 0))
            case "ignore":
                self._ignored.append(self._expr(next(_trees(statement)), True, 0))
            case "import_one":
                self._define(names[-1], self._imported(names[0]))
            case "import_some":
                for name in names:
                    self._define(name, self._imported(name))
            case "options":
                for option in sorted(json.loads(names[0]).keys() - _HARMLESS_OPTIONS):
                    raise ValueError(f"the option {option!r:.40} cannot be judged")

    def _define(self, name: str, body: Expr) -> None:
        if f"{name}:" in self.rules:
            raise ValueError(f"{name} is defined twice")
        self.rules[f"{name}:"] = body
        if _is_terminal(name):
            self.terminals.add(f"{name}:")

    def _check_names(self) -> None:
        for name, token in self._uses.items():
            if f"{name}:" not in self.rules:
                self._line = token.line or self._line
                raise ValueError(f"there is no rule or terminal named {name}")

    def _imported(self, name: str) -> Expr:
        if name in _RESTATED:
            return regexes.parse(_RESTATED[name][self._wide], wide=self._wide)
        if name not in _common():
            raise ValueError(f"common has no terminal named {name}")
        line = self._line
        body = self._expr(_common()[name], True, 0, is_imported=True)
        self._line = line
        return body

    def _expr(
        self, node: Tree[Token] | Token, in_terminal: bool, depth: int, is_imported: bool = False
    ) -> Expr:
        if isinstance(node, Token) or node.data == "range":
            if is_imported and isinstance(node, Token) and node.type == "NAME":
                return self._imported(node)
            return self._leaf(node, in_terminal)
        if node.data == "repeat":
            item, how = node.children
            return _repeated(self._expr(item, in_terminal, depth, is_imported), str(how))
        ebnf.check_depth(depth)
        inner = depth + (node.data == "sequence")
        items = [self._expr(child, in_terminal, inner, is_imported) for child in node.children]
        if node.data == "maybe":
            return Repeat(items[0], 0, 1)
        return ebnf.one_of(items) if node.data == "choice" else ebnf.in_sequence(items)

    def _leaf(self, node: Tree[Token] | Token, in_terminal: bool) -> Expr:
        tokens = [node] if isinstance(node, Token) else _tokens(node)
        first = tokens[0]
        self._line = first.line or self._line
        if first.type == "NAME":
            self._uses.setdefault(str(first), first)
            if not _is_terminal(first):
                if in_terminal:
                    raise ValueError(f"a terminal cannot use the rule {first}")
                return Ref(f"{first}:")
            name = f"{first}:"
        elif in_terminal or tokens == ['""']:
            return self._pattern(tokens)
        else:
            name = "..".join(tokens)
            self.rules[name] = self._pattern(tokens)
            self.terminals.add(name)
        if in_terminal or not self._ignores:
            return Ref(name)
        return Seq((Ref(name), Repeat(Ref(_IGNORED), 0, None)))

    def _pattern(self, tokens: list[Token]) -> Expr:
        if len(tokens) == 2:
            low, high = map(_string, tokens)
            if not len(low) == len(high) == 1 or low > high:
                raise ValueError("a range goes up from one character to another")
            return Chars(((low, high),))
        [token] = tokens
        if token.type == "REGEX":
            pattern, _, flags = token[1:].rpartition("/")
            if set(flags) & set("lx"):
                raise ValueError(f"the flags {flags} cannot be judged")
        elif token.endswith("i"):
            pattern, flags = "".join(f"\\u{{{ord(c):x}}}" for c in _string(token[:-1])), "i"
        else:
            return Text(_string(token))
        return regexes.parse(pattern, wide=self._wide, flags=flags, is_terminal=True)

    def _add_ignored(self) -> None:
        self.rules[_IGNORED] = ebnf.one_of(self._ignored)
        self.terminals.add(_IGNORED)
        if self._wide:  # Lark allows it before the first terminal too. The engines need an option.
            self.rules["root"] = Seq((Repeat(Ref(_IGNORED), 0, None), Ref("start:")))


def _repeated(item: Expr, how: str) -> Repeat:
    if how in ebnf.SUFFIXES:
        return Repeat(item, *ebnf.SUFFIXES[how])
    return ebnf.counted(item, how.strip("{}~").replace("..", ","))


def _string(written: str) -> str:
    r"""A JSON string, in which \xHH is allowed too."""
    as_json = re.sub(r"\\(.)", lambda found: "\\u00" if found[1] == "x" else found[0], written)
    try:
        text = str(json.loads(as_json, strict=False))
    except ValueError:
        raise ValueError(f"{written:.40} has an escape that JSON does not have") from None
    if any(map(ebnf.is_surrogate, text)):
        raise ValueError(f"{written:.40} is not valid Unicode")
    return text
