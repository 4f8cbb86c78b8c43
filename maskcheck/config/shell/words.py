"""Bash's expansion of words. Whatever is not worked out exactly becomes unknown text."""

import fnmatch
import glob
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from maskcheck.config import unknown
from maskcheck.config.shell.state import State, Value
from maskcheck.config.shell.syntax import Node, descendants, describe, literal
from maskcheck.errors import CannotCheck

MAX_TEXT = 256 * 1024
"""Of one word or one array. A variable that doubles on each line soon passes any size."""
_MAX_TRIMMED = 1024
_INTEGER = re.compile(r"-?(0|[1-9]\d{0,17})")
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    # Bash rounds towards zero, where Python rounds down.
    "/": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}
_ASSIGNING = re.compile(r"\+\+|--|([-+*/%&|^]|<<|>>)?=")


@dataclass(frozen=True)
class _Piece:
    text: str
    quoted: bool = False
    splits: bool = False
    """It came from an expansion outside quotes, so white space in it ends a word."""
    starts_word: bool = False
    """It is a later item of `"${array[@]}"`."""


@dataclass
class Expander:
    state: State
    output_of: Callable[[Node], str]
    """What a command substitution prints."""

    def fields(self, words: list[Node]) -> list[str]:
        """The arguments that these words become."""
        fields = [field for word in words for field in self._split(word)]
        check_size(fields)
        return fields

    def text(self, word: Node | None) -> str:
        """A word where bash does not split it, as in an assignment."""
        pieces = self._word(word or {}, quoted=False)
        text = "".join(" " * piece.starts_word + piece.text for piece in pieces)
        check_size(text)
        return text

    def pattern(self, word: Node | None, escape: Callable[[str], str] = glob.escape) -> str:
        """A word in which only what is not quoted is special."""
        pieces = self._word(word or {}, quoted=False)
        return "".join(escape(piece.text) if piece.quoted else piece.text for piece in pieces)

    def _split(self, word: Node) -> list[str]:
        fields: list[str | None] = [None]  # None is a word that has not begun.
        for piece in self._word(word, quoted=False):
            if piece.starts_word:
                fields.append(None)
            first, *rest = self._chunks(piece, word)
            if first or piece.quoted:
                fields[-1] = (fields[-1] or "") + first
            fields += [chunk or None for chunk in rest]
        found = [field for field in fields if field is not None]
        bare = "".join(part["Value"] if part["Type"] == "Lit" else "_" for part in word["Parts"])
        if found and _has_brace_list(bare):
            cause = f"the braces in {describe(word)}, which bash expands unless they are quoted"
            return [found[0].partition("{")[0] + unknown.mark(cause)]
        return found

    def _chunks(self, piece: _Piece, word: Node) -> list[str]:
        if not piece.splits:
            return [piece.text]
        separators = self.state.variables.get("IFS")
        if separators is None:
            separators = " \t\n"
        if not isinstance(separators, str) or separators.strip(" \t\n"):
            return [unknown.mark(f"how IFS splits {describe(word)}")]
        return re.split(f"[{separators}]+", piece.text) if separators else [piece.text]

    def _word(self, word: Node, *, quoted: bool) -> Iterator[_Piece]:
        for index, part in enumerate(word.get("Parts", [])):
            match part["Type"]:
                case "Lit" if quoted:
                    yield _Piece(re.sub(r'\\([$`"\\])', r"\1", part["Value"]), quoted=True)
                case "Lit":
                    yield from self._bare(part["Value"], is_first=index == 0)
                case "SglQuoted" if quoted:  # As in "${x:-'a'}", where the quotes stay.
                    text = part.get("Value", "")
                    is_plain = not re.search(r'[$`"\\]', text) and not part.get("Dollar")
                    yield _Piece(f"'{text}'" if is_plain else _unknown(part), quoted=True)
                case "SglQuoted" if part.get("Dollar"):
                    text = part.get("Value", "").replace("\\n", "\n").replace("\\t", "\t")
                    yield _Piece(_unknown(part) if "\\" in text else text, quoted=True)
                case "SglQuoted":
                    yield _Piece(part.get("Value", ""), quoted=True)
                case "DblQuoted" if not part.get("Parts"):
                    yield _Piece("", quoted=True)
                case "DblQuoted":
                    yield from self._word(part, quoted=True)
                case "ParamExp":
                    yield from self._parameter(part, quoted)
                case "CmdSubst":
                    yield _Piece(self.output_of(part), quoted, splits=not quoted)
                case "ArithmExp":
                    number = self.number(part.get("X"))
                    yield _Piece(_unknown(part) if number is None else str(number), quoted)
                case _:
                    yield _Piece(_unknown(part), quoted)

    def _bare(self, text: str, *, is_first: bool) -> Iterator[_Piece]:
        if is_first and (text == "~" or text.startswith("~/")):
            home = self.state.variables.get("HOME")
            yield _Piece(home if isinstance(home, str) else unknown.mark("~"), quoted=True)
            text = text[1:]
        for index, chunk in enumerate(re.split(r"\\(.)", text, flags=re.DOTALL)):
            yield _Piece(chunk, quoted=index % 2 == 1)

    def _parameter(self, node: Node, quoted: bool) -> Iterator[_Piece]:
        name = node.get("Param", {}).get("Value", "")
        value = _unknown(node) if node.get("Excl") else self._look_up(name, node)
        action, word = node.get("Exp", {}).get("Op", ""), node.get("Exp", {}).get("Word", {})
        kind = action.removeprefix(":")
        if kind in ("-", "=", "+"):
            absent = value in (None, []) or (action != kind and value in ("", [""]))
            if kind == "+" and unknown.cause(value) and not unknown.known_start(str(value)):
                pass  # It may be empty, so the result is as unknown as it is.
            elif absent != (kind == "+"):
                pieces = list(self._word(word, quoted=quoted))
                if kind == "=":
                    self.state.set(name, "".join(piece.text for piece in pieces))
                for piece in pieces or [_Piece("", quoted)]:
                    yield _Piece(piece.text, piece.quoted, not piece.quoted, piece.starts_word)
                return
            elif kind == "+":
                value = [] if isinstance(value, list) else ""
        elif value is None:
            value = self._unset(name)
        if value is not None and kind not in ("-", "=", "+", "?"):
            value = self._transformed(value, name, node)
        if isinstance(value, list) and "*" in (name, literal(node.get("Index", {}))):
            joins_with_space = self.state.variables.get("IFS") is None
            value = " ".join(value) if joins_with_space else _unknown(node)
        for index, item in enumerate(value if isinstance(value, list) else [value or ""]):
            yield _Piece(item, quoted, splits=not quoted, starts_word=index > 0)

    def _look_up(self, name: str, node: Node) -> Value | None:
        state = self.state
        if name in ("@", "*"):
            return state.arguments
        if name.isdecimal():
            return dict(enumerate([state.script, *state.arguments])).get(int(name[:9]))
        special = {"#": str(len(state.arguments)), "BASH_SOURCE": state.current_file}
        if name in special:
            return special[name]
        if not name.isidentifier() or name in ("RANDOM", "SECONDS", "HOSTNAME", "UID", "EUID"):
            return state.variables.get(name) or _unknown(node)
        value = state.variables.get(name)
        if unknown.cause(value):
            return value
        items = [value] if isinstance(value, str) else value or []
        if literal(node.get("Index", {})) in ("@", "*"):
            return items if name in state.variables else None
        position = self.number(node["Index"]) if "Index" in node else 0
        if position is None:
            return _unknown(node)
        return items[position] if -len(items) <= position < len(items) else None

    def _unset(self, name: str) -> Value:
        """A variable that nothing here sets is probably set where the script is launched."""
        if name.isdecimal():
            missing = f"${name}; give the script's arguments after its name"
            return "" if self.state.arguments_known else unknown.mark(missing)
        if name in self.state.variables:
            return ""
        return unknown.mark(f"${name}, which neither the script nor this shell sets")

    def _transformed(self, value: Value, name: str, node: Node) -> Value:
        """The value after `${#x}`, `${x:1:2}`, `${x%suffix}` and the like."""
        if not node.keys() & {"Length", "Slice", "Repl", "Exp"} or unknown.cause(value):
            return value
        if isinstance(value, list) and any(_may_be_several(item) for item in value):
            return _unknown(node)
        if node.get("Length"):
            return str(len(value))
        if "Slice" in node:
            if name in ("@", "*"):
                value = [self.state.script, *value]
            start = self.number(node["Slice"].get("Offset"))
            length = node["Slice"].get("Length")
            count = self.number(length) if length else len(value)
            if start is None or count is None or start < 0 or count < 0:
                return _unknown(node)
            return value[start : start + count]
        if isinstance(value, list) or len(value) > _MAX_TRIMMED:
            return _unknown(node)
        edited = self._replaced(value, node) if "Repl" in node else self._trimmed(value, node)
        return _unknown(node) if edited is None else edited

    def _replaced(self, value: str, node: Node) -> str | None:
        old, new = self.pattern(node["Repl"].get("Orig")), self.text(node["Repl"].get("With"))
        if not old or re.search(r"^[#%]|[*?[]", old) or "&" in new or unknown.cause(old):
            return None
        return value.replace(old, new, -1 if node["Repl"].get("All") else 1)

    def _trimmed(self, value: str, node: Node) -> str | None:
        action, pattern = node["Exp"]["Op"], self.pattern(node["Exp"].get("Word"))
        if action in (",,", "^^") and not pattern:
            return value.lower() if action == ",," else value.upper()
        if action not in ("#", "##", "%", "%%") or not is_plain_pattern(pattern):
            return None
        cuts = range(len(value) + 1)
        for cut in cuts if action in ("#", "%%") else reversed(cuts):
            head, tail = value[:cut], value[cut:]
            removed, kept = (head, tail) if action[0] == "#" else (tail, head)
            if fnmatch.fnmatchcase(removed, pattern):
                return kept
        return value

    def number(self, node: Node | None) -> int | None:
        """The value of an arithmetic expression, or None if it is not known."""
        node = node or {}
        action = node.get("Op", "")
        if node.get("Type") == "Word":
            text: Value | None = self.text(node).strip()
            if isinstance(text, str) and text.isidentifier():
                text = self.state.variables.get(text)
            return int(text) if isinstance(text, str) and _INTEGER.fullmatch(text) else None
        if node.get("Type") == "ParenArithm":
            return self.number(node["X"])
        if node.get("Type") == "UnaryArithm" and action in ("-", "!"):
            inner = self.number(node["X"])
            return None if inner is None else -inner if action == "-" else int(not inner)
        if action in _ARITHMETIC and "Y" in node and not any(assigned_by_arithmetic(node)):
            left, right = self.number(node["X"]), self.number(node["Y"])
            if left is None or right is None or (action in ("/", "%") and right == 0):
                return None
            return int(_ARITHMETIC[action](left, right))
        for name in assigned_by_arithmetic(node):
            self.state.set(name, _unknown(node))
        return None


def assigned_by_arithmetic(tree: Node) -> Iterator[str]:
    for node in descendants(tree):
        is_arithmetic = node.get("Type") in ("UnaryArithm", "BinaryArithm")
        if is_arithmetic and _ASSIGNING.fullmatch(node["Op"]) and (name := literal(node["X"])):
            yield name


def is_plain_pattern(pattern: str) -> bool:
    """Whether `fnmatch` reads it as bash does."""
    return not unknown.cause(pattern) and not re.search(r"\[[:^]|\\", pattern)


def check_size(value: Value) -> None:
    size = len(value) if isinstance(value, str) else sum(len(item) + 1 for item in value)
    if size > MAX_TEXT:
        raise CannotCheck(f"a value in the script grows past the limit of {MAX_TEXT // 1024} KiB")


def _may_be_several(item: str) -> bool:
    return bool(unknown.cause(item)) and not unknown.known_start(item)


def _has_brace_list(bare: str) -> bool:
    """Whether the unquoted text of a word holds `{a,b}` or `{1..3}`."""
    bare = re.sub(r"\\.", "_", bare)
    inside = bare.partition("{")[2].rpartition("}")[0]
    return "," in inside or ".." in inside


def _unknown(node: Node) -> str:
    return unknown.mark(describe(node))
