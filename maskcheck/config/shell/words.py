"""Bash's expansion of words. Whatever is not worked out exactly becomes unknown text."""

import glob
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from maskcheck.config import schedulers, unknown
from maskcheck.config.shell import arithmetic
from maskcheck.config.shell.state import OWN_VARIABLES, State, Value
from maskcheck.config.shell.syntax import Node, Unlisted, descendants, describe, literal
from maskcheck.errors import CannotCheck

MAX_TEXT = 256 * 1024
"""Of one word or one array. A variable that doubles on each line soon passes any size."""

# No file is named like `trainer.logger=[console]`, so bash leaves a pattern after `=` alone.
_FILE_PATTERN = re.compile(r"[^=]*[*?[]")
_OTHER_HOME = re.compile(r"^~[\w+-]+(/|$)|:~")
"""As in `~user/x` and `PATH=a:~/bin`."""


@dataclass(frozen=True)
class _Piece:
    text: str
    quoted: bool = False
    splits: bool = False
    """It came from an expansion outside quotes, so white space in it ends a word."""
    starts_word: bool = False
    """It is a later item of `"${array[@]}"`."""


@dataclass(frozen=True)
class Expander:
    state: State
    output_of: Callable[[Node], str]
    """What a command substitution prints."""
    defaulted: list[str]
    """Collects the variables that took their default because nothing sets them."""

    def fields(self, words: list[Node]) -> list[str]:
        """The arguments that these words become."""
        fields = []
        for word in words:
            fields += self._fields_of(word)
            check_size(fields)
        return fields

    def text(self, word: Node | None) -> str:
        """A word where bash does not split it, as in an assignment."""
        text = "".join(" " * piece.starts_word + piece.text for piece in self._pieces(word or {}))
        check_size(text)
        return text

    def pattern(self, word: Node) -> str:
        """A word in which only what is not quoted is special."""
        return "".join(glob.escape(p.text) if p.quoted else p.text for p in self._pieces(word))

    def number(self, expression: Node) -> int | None:
        return arithmetic.value(expression, self._operand)

    def _operand(self, word: Node) -> Value:
        text = self.text(word)
        return self._value_or_unknown(text, word) if literal(word) and text.isidentifier() else text

    def _fields_of(self, word: Node) -> list[str]:
        pieces = list(self._pieces(word))
        bare = "".join(re.sub("[^=]", "_", p.text) if p.quoted else p.text for p in pieces)
        fields = _split(pieces)
        if _has_brace_list(word):
            cause = f"the braces in {describe(word)}, which bash expands unless they are quoted"
            rest = unknown.mark(cause, several_words=True)
            return ["".join(fields[:1]).partition("{")[0] + rest] * 2  # There are at least two.
        if bare != "[" and any(map(_FILE_PATTERN.match, bare.split())):
            return [unknown.mark(f"the files that {describe(word)} matches", several_words=True)]
        return fields

    def _pieces(self, word: Node, *, quoted: bool = False) -> Iterator[_Piece]:
        for index, part in enumerate(word.get("Parts", [])):
            text = part.get("Value", "")
            match part["Type"]:
                case "Lit" if quoted:
                    yield _Piece(re.sub(r'\\([$`"\\])', r"\1", text), quoted=True)
                case "Lit" if _OTHER_HOME.search(text):
                    yield _Piece(unknown.mark(describe(part)), quoted=True)
                case "Lit":
                    if index == 0 and (text == "~" or text.startswith("~/")):
                        yield _Piece(str(self._value_or_unknown("HOME", part)), quoted=True)
                        text = text[1:]
                    for at, chunk in enumerate(re.split(r"\\(.)", text, flags=re.DOTALL)):
                        yield _Piece(chunk, quoted=at % 2 == 1)  # The odd ones were escaped.
                case "SglQuoted" if not quoted and not part.get("Dollar"):
                    yield _Piece(text, quoted=True)
                case "SglQuoted" if not part.get("Dollar") and not re.search(r'[$`"\\]', text):
                    yield _Piece(f"'{text}'", quoted=True)  # In "${x:-'a'}", the quotes stay.
                case "DblQuoted" if not part.get("Parts"):
                    yield _Piece("", quoted=True)
                case "DblQuoted":
                    yield from self._pieces(part, quoted=True)
                case "ParamExp":
                    yield from self._parameter(part, quoted)
                case "CmdSubst":
                    yield _Piece(self.output_of(part), quoted, splits=not quoted)
                case "ArithmExp" if "X" in part:
                    number = self.number(part["X"])
                    yield _Piece(unknown.mark(describe(part)) if number is None else str(number))
                case _:
                    raise Unlisted(part)

    def _parameter(self, node: Node, quoted: bool) -> Iterator[_Piece]:
        name, action = node.get("Param", {}).get("Value", ""), node.get("Exp", {}).get("Op", "")
        index = literal(node["Index"]) if "Index" in node else "0"
        is_plain = index in ("0", "@", "*") and not node.keys() & {"Length", "Slice", "Repl"}
        if node.get("Excl") or action in ("=", ":="):
            raise Unlisted(node)
        has_alternative = is_plain and action in ("-", ":-", "+", ":+")
        pieces = self._alternative(name, action, node, quoted) if has_alternative else None
        if pieces is not None:
            yield from pieces
            return
        value = self._value_or_unknown(name, node)
        if not is_plain or action not in ("", "?", ":?", "-", ":-"):
            value = _edited(value, node)
        elif isinstance(value, list) and "*" in (name, index):
            value = " ".join(value)
        elif isinstance(value, list) and "@" not in (name, index):
            value = "".join(value[:1])
        for at, item in enumerate([value] if isinstance(value, str) else value):
            yield _Piece(item, quoted, splits=not quoted, starts_word=at > 0)

    def _alternative(self, name: str, action: str, node: Node, quoted: bool) -> list[_Piece] | None:
        """The result of `${name:-word}` or `${name:+word}`, or None if it is the variable."""
        value, word = self._value(name, node), node["Exp"].get("Word", {})
        is_whole_array = name == "@" or literal(node.get("Index", {})) == "@"
        if isinstance(value, list) and not is_whole_array:
            raise Unlisted(node)
        if isinstance(value, str) and value and not unknown.known_start(value):
            # It is unknown and may be empty, so either may be the result.
            either = value + self.text(word)
            result = unknown.mark(
                str(unknown.cause(value)), several_words=unknown.may_be_several_words(either)
            )
            return [_Piece(result, quoted, splits=not quoted)]
        is_absent = value in (None, []) or (action.startswith(":") and value in ("", [""]))
        if action.endswith("+") and is_absent:
            return [] if value == [] else [_Piece("", quoted)]
        if action.endswith("-") and not is_absent:
            return None
        if name.isidentifier() and name not in self.state.variables:
            self.defaulted.append(name)
        pieces = [*self._pieces(word, quoted=quoted)] or [_Piece("", quoted)]
        return [replace(piece, splits=not piece.quoted) for piece in pieces]

    def _value(self, name: str, node: Node) -> Value | None:
        """None is a variable that is not set."""
        state, arguments = self.state, self.state.arguments or []
        if name in ("@", "*"):
            return arguments
        if name == "#":
            return str(len(arguments))
        if name.isdecimal():
            return dict(enumerate([state.script, *arguments])).get(int(name[:9]))
        if name == "BASH_SOURCE":
            return state.sourced_file or state.script
        if not name.isidentifier() or OWN_VARIABLES.fullmatch(name):
            return unknown.mark(describe(node))
        if name not in state.variables and schedulers.sets(name):
            return schedulers.unknown_value(name)
        return state.variables.get(name)

    def _value_or_unknown(self, name: str, node: Node) -> Value:
        """A variable that nothing here sets is probably set where the script is launched."""
        value = self._value(name, node)
        if value is not None:
            return value
        if name.isdecimal() and self.state.arguments is None:
            return unknown.mark(f"${name}; give the script's arguments after its name")
        if name.isdecimal() or name in self.state.variables:
            return [] if literal(node.get("Index", {})) == "@" else ""
        return unknown.mark(f"${name}, which neither the script nor this shell sets")


def _split(pieces: list[_Piece]) -> list[str]:
    fields: list[str | None] = [None]  # None is a word that has not begun.
    for piece in pieces:
        if piece.starts_word:
            fields.append(None)
        first, *rest = re.split("[ \t\n]+", piece.text) if piece.splits else [piece.text]
        if piece.splits:  # Unknown text that may hold spaces may be a further word too.
            loose = filter(unknown.may_be_several_words, [first, *rest])
            rest += [unknown.mark(str(unknown.cause(each)), several_words=True) for each in loose]
        if first or piece.quoted:
            fields[-1] = (fields[-1] or "") + first
        fields += [chunk or None for chunk in rest]
    return [field for field in fields if field is not None]


def _edited(value: Value, node: Node) -> str:
    """`${x%suffix}`, `${x/a/b}`, `${x[1]}` and the like, which are left unknown."""
    inner = [each for each in descendants(node) if each is not node]
    if any(each.get("Type") not in (None, "Word", "Lit") for each in inner):
        raise Unlisted(node)  # It may run a command, or set a variable.
    sources = [str(value), *(each.get("Value", "") for each in inner)]
    may_split = isinstance(value, list) or any(map(unknown.may_be_several_words, sources))
    return unknown.mark(describe(node), several_words=may_split)


def _has_brace_list(word: Node) -> bool:
    """Whether the unquoted text of a word holds `{a,b}` or `{1..3}`."""
    bare = "".join(part["Value"] if part["Type"] == "Lit" else "_" for part in word["Parts"])
    inside = re.sub(r"\\.", "_", bare).partition("{")[2].rpartition("}")[0]
    return "," in inside or ".." in inside


def check_size(value: Value) -> None:
    size = len(value) if isinstance(value, str) else sum(len(item) + 1 for item in value)
    if size > MAX_TEXT:
        raise CannotCheck(f"a value in the script grows past the limit of {MAX_TEXT // 1024} KiB")
