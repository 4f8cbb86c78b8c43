"""Matches the patterns of a schema in bounded time, and makes strings that match them."""

import functools
import importlib
import math
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from maskcheck.oracle.json_text import Undecided

_SECONDS = 0.25
_MOST_REPEATS = 100_000
_LONGEST_SAMPLE = 1000
_DOLLAR = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$")
# ECMA-262, which the standard names, gives these to `.` or `\s` otherwise than Python and Rust do.
_DISPUTED = re.compile("[\r\u2028\u2029\ufeff]")
_ANY_TEXT = re.compile(r"\^(\[(\\s\\S|\\S\\s|\\d\\D|\\w\\W)\]|\((\?:)?\.\|\\[ns]\))\*\$")
_NO_LIMIT = 2**32 - 2
"""Python's parser gives this width, or more, to a repeat without an end."""
_ALPHABET = 'ab1AZz09 -_.@é\n"\\'
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


@functools.lru_cache(maxsize=256)
def _dialects(pattern: str) -> tuple[Any, Any]:
    r"""With `\d` and `\w` for ASCII alone, as in ECMA-262, and for all Unicode, as in Pydantic."""
    import regex

    # The compiler writes out counted repeats, so nested ones can take all memory.
    counts = re.findall(r"(\)?)\{(\d{1,12})", pattern)
    of_groups = math.prod(max(1, int(count)) for bracket, count in counts if bracket)
    of_atoms = max([1, *(int(count) for bracket, count in counts if not bracket)])
    if of_groups * of_atoms > _MOST_REPEATS:
        raise ValueError(f"the pattern {pattern!r:.80} repeats too often to be judged")
    # Python's $ also matches before a last newline.
    source = _DOLLAR.sub(lambda m: r"\Z" if m[0] == "$" else m[0], pattern)
    try:
        return regex.compile(source, regex.ASCII), regex.compile(source)
    except (regex.error, RecursionError, ValueError) as error:
        raise ValueError(f"the pattern {pattern!r:.80} cannot be read: {error}") from None


class Patterns:
    """A pattern that was once too slow is not run again on a string as long."""

    def __init__(self, patterns: list[str]) -> None:
        """Raises ValueError if one of `patterns` cannot be used."""
        for pattern in patterns:
            _dialects(pattern)
        self.too_slow: dict[str, int] = {}

    def match(self, pattern: str, text: str, *, whole: bool = False) -> bool:
        """Raises `Undecided` where dialects differ, since the target may follow either."""
        if len(text) < self.too_slow.get(pattern, math.inf):
            try:
                answers = {
                    bool((one.fullmatch if whole else one.search)(text, timeout=_SECONDS))
                    for one in _dialects(pattern)
                }
            except TimeoutError:
                self.too_slow[pattern] = len(text) // 2
            else:
                if len(answers) == 1 and not _DISPUTED.search(text):
                    return answers.pop()
        raise Undecided(pattern)


@functools.lru_cache(maxsize=256)
def _parsed(pattern: str) -> Any:
    """Python's syntax tree. None for what only `regex` reads, such as \\p{L}."""
    parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return parser.parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return None


@functools.lru_cache(maxsize=256)
def samples(pattern: str) -> tuple[str, ...]:
    """Strings that are likely to match: a short one, and others along other branches."""
    if (tree := _parsed(pattern)) is None:
        return ()
    return tuple(dict.fromkeys("".join(_sample(tree, turn)) for turn in range(4)))


def of_length(pattern: str, length: int) -> str:
    """A string that is likely to match, and is as near to `length` as the pattern lets it be."""
    tree = _parsed(pattern)
    return "" if tree is None else _stretched(tree, length)


def _stretched(tree: Any, length: int) -> str:
    """Each item in turn takes as much of the spare length as it can."""
    text, owed = "", tree.getwidth()[0]
    for index, (operator, argument) in enumerate(tree):
        least, most = tree[index : index + 1].getwidth()
        owed -= least
        wanted = max(least, min(most, length - len(text) - owed))
        if operator.name == "BRANCH":
            options = [_stretched(branch, wanted) for branch in argument[1]]
            misses = [abs(len(option) - wanted) for option in options]
            text += options[misses.index(min(misses))]
        elif operator.name == "SUBPATTERN":
            text += _stretched(argument[-1], wanted)
        elif operator.name.endswith("_REPEAT"):
            fewest, _, item = argument
            count = max(fewest, math.ceil(wanted / max(1, item.getwidth()[1])))
            share, longer = divmod(wanted, max(1, count))
            text += _stretched(item, share + 1) * longer + _stretched(item, share) * (
                count - longer
            )
        else:
            text += "".join(_sample([(operator, argument)], 0))
    return text


def lengths(pattern: str) -> tuple[float, float]:
    """No string that matches is shorter than the first, or longer than the second."""
    if (tree := _parsed(pattern)) is None:
        return 0, math.inf
    least, most = tree.getwidth()
    is_whole = _is_anchored(tree, 0, "AT_BEGINNING") and _is_anchored(tree, -1, "AT_END")
    is_bounded = most < _NO_LIMIT and not tree.state.flags & re.MULTILINE
    return least, most if is_whole and is_bounded else math.inf


def _is_anchored(tree: Any, end: int, anchor: str) -> bool:
    if not len(tree):
        return False
    operator, argument = tree[end]
    if operator.name == "BRANCH":
        return all(_is_anchored(branch, end, anchor) for branch in argument[1])
    if operator.name == "SUBPATTERN":
        return _is_anchored(argument[-1], end, anchor)
    return bool(operator.name == "AT" and argument.name.startswith(anchor))


def matches_everything(pattern: str) -> bool:
    """It matches the empty string, and is not held to both ends or to its surroundings."""
    if _ANY_TEXT.fullmatch(pattern):
        return True
    inner = pattern[1:] if pattern.startswith("^") else pattern.removesuffix("$")
    is_free = not re.search(r"(?<!\[)\^|\$|\(\?<?[=!]|\\[bBAZz]", inner)
    return is_free and _parsed(pattern) is not None and lengths(pattern)[0] == 0


def _sample(tree: Any, turn: int) -> Iterator[str]:
    """`turn` picks the branches, the counts and the characters. Assertions are passed over."""
    for operator, argument in tree:
        name = operator.name
        if name == "LITERAL":
            yield chr(argument)
        elif name in ("ANY", "NOT_LITERAL", "IN"):
            options = _characters(name, argument) or ["a"]
            yield options[-1 if turn == 3 else turn % len(options)]
        elif name == "BRANCH":
            yield from _sample(argument[1][turn % len(argument[1])], turn)
        elif name == "SUBPATTERN":
            yield from _sample(argument[-1], turn)
        elif name.endswith("_REPEAT"):
            least, most, item = argument
            count = min((least, least + 1, most if most <= 300 else least + 8, least)[turn], most)
            yield ("".join(_sample(item, turn)) * min(count, _LONGEST_SAMPLE))[:_LONGEST_SAMPLE]


def _characters(name: str, argument: Any) -> list[str]:
    if name == "ANY":
        return ["a", "é", " ", '"']
    if name == "NOT_LITERAL":
        return [char for char in _ALPHABET if ord(char) != argument]
    inside: list[str] = []
    for operator, value in argument:
        if operator.name == "LITERAL":
            inside.append(chr(value))
        elif operator.name == "RANGE":
            inside += [char for char in _ALPHABET if value[0] <= ord(char) <= value[1]]
            inside += map(chr, value)
        elif operator.name == "CATEGORY":
            source = _CATEGORIES[value.name.rpartition("_")[2]]
            inside += re.findall(source.upper() if "NOT" in value.name else source, _ALPHABET, re.A)
    if argument[0][0].name == "NEGATE":
        return [char for char in _ALPHABET if char not in inside]
    return list(dict.fromkeys(inside))
