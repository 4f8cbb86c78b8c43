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
def samples(pattern: str) -> tuple[str, ...]:
    """Strings that are likely to match: a short one, and others along other branches."""
    parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = parser.parse(pattern)
    except (re.error, OverflowError, RecursionError):  # Such as \p{L}, which only `regex` reads.
        return ()
    return tuple(dict.fromkeys("".join(_sample(tree, turn)) for turn in range(4)))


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
