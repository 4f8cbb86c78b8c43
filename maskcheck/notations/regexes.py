"""Reads a regex, which must match the whole text.

It reads only what means the same in every dialect that accepts it, apart from the sets in
`classes`. Python's own parser would not do: it takes `[[:alpha:]]` and `[a&&b]` for plain classes.
"""

import re

from maskcheck.notations.classes import ANYTHING, DOT, SHORTHANDS, Class, each
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Seq, Text, Unreadable

_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v"}
_HEXADECIMAL = r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\}"
# In Rust, \< and \> are the ends of a word.
_PUNCTUATION = r"[ -/:;=?@\[-`{-~]"
_FLAGS = r"([imsu]+)"
_START, _END = Ref("^"), Ref("$")


def parse(pattern: str, *, wide: bool, flags: str = "", is_terminal: bool = False) -> Expr:
    """What `pattern` matches in every dialect, or with `wide`, in any. Raises `Unreadable`.

    A terminal of a Lark grammar has text around it, so anchors and lazy repetitions matter there.
    """
    reader = _Reader(pattern, wide, is_terminal)
    try:
        tree = reader.choice(flags + reader.leading_flags(), 0)
        if reader.take(r"\)"):
            raise ValueError("there is an unmatched ')'")
    except ValueError as error:
        raise Unreadable(f"character {reader.offset + 1} of the regex: {error}") from None
    return _without_anchors(tree, is_first=not is_terminal, is_last=not is_terminal)


class _Reader:
    def __init__(self, pattern: str, wide: bool, is_terminal: bool) -> None:
        self._pattern, self._wide, self._is_terminal = pattern, wide, is_terminal
        self._position = 0
        self.offset = 0
        """Where the piece starts that an error is about."""

    def _sees(self, wanted: str) -> re.Match[str] | None:
        return re.compile(wanted, re.DOTALL).match(self._pattern, self._position)

    def take(self, wanted: str) -> re.Match[str] | None:
        if found := self._sees(wanted):
            self.offset, self._position = found.span()
        return found

    def _refuse(self, wanted: str, what: str) -> None:
        if found := self.take(wanted):
            raise ValueError(f"{found[0]:.40} is {what}, which cannot be judged")

    def leading_flags(self) -> str:
        found = self.take(rf"\(\?{_FLAGS}\)")
        return found[1] if found else ""

    def choice(self, flags: str, depth: int) -> Expr:
        ebnf.check_depth(depth)
        options: list[list[Expr]] = [[]]
        while not self._sees(r"\)|\Z"):
            if self.take(r"\|"):
                options.append([])
            else:
                options[-1].append(self._repeated(self._atom(flags, depth)))
        return ebnf.one_of([ebnf.in_sequence(option) for option in options])

    def _atom(self, flags: str, depth: int) -> Expr:
        if plain := self.take(r"[^\\()\[{*+?.^$]"):
            return self._expression(Class.of(each(plain[0])), flags)
        if opening := self.take(rf"\((?!\?)|\(\?{_FLAGS}?:|\(\?P?<\w+>"):
            inner = self.choice(flags + (opening[1] or ""), depth + 1)
            if not self.take(r"\)"):
                self.offset = opening.start()
                raise ValueError("there is an unmatched '('")
            return inner
        if self.take(r"\^|\\A"):
            return _START
        if self.take(r"\$|\\[zZ]"):
            return _END
        if self.take(r"\."):
            return self._expression(ANYTHING if "s" in flags else DOT, "")
        if opening := self.take(r"\[(\^?)"):
            return self._expression(self._members(), flags, negated=bool(opening[1]))
        self._refuse(r"\(\?<?[=!]", "a lookaround")
        self._refuse(r"\(\?.?", "a kind of group or a flag")
        self._refuse(r"[*+?]|\{[\d\s,]+\}", "a repetition that dialects read differently")
        return self._expression(self._character(), flags)

    def _repeated(self, item: Expr) -> Expr:
        if suffix := self.take(r"[*+?]"):
            item = Repeat(item, *ebnf.SUFFIXES[suffix[0]])
        elif counts := self.take(r"\{([0-9]+(,[0-9]*)?)\}"):
            item = ebnf.counted(item, counts[1])
        else:
            return item
        if self._is_terminal:
            self._refuse(r"\?", "a lazy repetition in a terminal")
        self.take(r"\?")  # Laziness changes which match is found, but not which texts match.
        return item

    def _members(self) -> Class:
        """Those of a class, up to its closing bracket."""
        opening = self.offset
        self._refuse(r"\]", "the first character of a class")
        parts = []
        while not self.take(r"\]"):
            if self._sees(r"\Z"):
                self.offset = opening
                raise ValueError("there is an unmatched '['")
            parts.append(self._member())
        return Class.union(parts)

    def _member(self) -> Class:
        nested = r"\[|&&|--|~~", "an operator on classes in Rust and plain text elsewhere"
        self._refuse(*nested)
        first = self._character()
        self._refuse(r"--", nested[1])
        if not self.take(r"-(?=[^\]])"):
            return first
        self._refuse(*nested)
        last = self._character()
        low, high = _only(first), _only(last)
        if low is None or high is None:  # As in [\w-.], where JavaScript takes the dash as it is.
            return Class.union([first, Class.of(each("-")), last])
        if low > high:
            raise ValueError(f"the range {low}-{high} runs backwards")
        return Class.of(((low, high),))

    def _character(self) -> Class:
        """One that is plain or escaped, or a shorthand such as \\d."""
        if shorthand := self.take(r"\\([dDwWsS])"):
            return SHORTHANDS[shorthand[1]]
        if control := self.take(r"\\([nrtfv])"):
            return Class.of(each(_CONTROLS[control[1]]))
        if number := self.take(rf"\\(?:{_HEXADECIMAL})"):
            code = int(number[number.lastindex or 0], 16)
            if code > 0x10FFFF or ebnf.is_surrogate(chr(code)):
                raise ValueError(f"U+{code:X} is not a character")
            return Class.of(each(chr(code)))
        self._refuse(r"\\[1-9k]", "a reference to a group")
        self._refuse(r"\\[bB<>]", "a word boundary")
        self._refuse(r"\\[pP](\{[^}]*\})?", "a Unicode property")
        self._refuse(rf"\\(?!{_PUNCTUATION}).?", "an escape that dialects read differently")
        plain = self.take(r"\\?(.)")
        assert plain
        return Class.of(each(plain[1]))

    def _expression(self, chars: Class, flags: str, negated: bool = False) -> Expr:
        if "i" in flags:
            chars = chars.in_either_case()
        if negated:
            chars = chars.complement()
        return Chars(chars.possible if self._wide else chars.sure)


def _only(chars: Class) -> str | None:
    """The character, unless `chars` has several."""
    (low, high), *others = chars.possible
    return low if low == high and not others else None


def _without_anchors(expr: Expr, is_first: bool, is_last: bool) -> Expr:
    """An anchor says nothing at its own end of the whole text. Dialects differ on any other."""
    match expr:
        case Ref(anchor):
            if not (is_first if expr == _START else is_last):
                raise Unreadable(f"{anchor} may have text on both sides, which cannot be judged")
            return Text("")
        case Alt(items):
            return Alt(tuple(_without_anchors(item, is_first, is_last) for item in items))
        case Seq(items):
            return Seq(
                tuple(
                    _without_anchors(
                        item, is_first and index == 0, is_last and index == len(items) - 1
                    )
                    for index, item in enumerate(items)
                )
            )
        case Repeat(item, least, most):
            once = most == 1
            return Repeat(_without_anchors(item, is_first and once, is_last and once), least, most)
    return expr
