"""The outcome of `[ ... ]`, `[[ ... ]]` and a pattern of `case`."""

import fnmatch
import glob
import operator
import re
from collections.abc import Callable, Iterator

from maskcheck.config import unknown
from maskcheck.config.shell.state import Doubt, Status, negate
from maskcheck.config.shell.syntax import Node, describe
from maskcheck.config.shell.words import Expander, is_plain_pattern

_NUMERIC: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}


def matches(text: str, pattern: str, node: Node) -> Status:
    if pattern == "*":
        return True
    if unknown.cause(text) or not is_plain_pattern(pattern):
        return _doubt(node, text, "=", pattern)
    return fnmatch.fnmatchcase(text, pattern)


def single_brackets(words: list[str], node: Node) -> Status:
    """`test`, given the arguments between the brackets."""
    if len(words) > 3:
        for joiner, combine in ("-o", _either), ("-a", _both):
            if joiner in words and "(" not in words:
                at = words.index(joiner)
                return combine([single_brackets(w, node) for w in (words[:at], words[at + 1 :])])
    match words:
        case []:
            return False
        case [text]:
            return _unary("-n", text, node)
        case [left, "=" | "==" | "!=" as action, right]:
            equal = matches(left, glob.escape(right), node)
            return negate(equal) if action == "!=" else equal
        case ["!", *rest]:
            return negate(single_brackets(rest, node))
        case [action, text]:
            return _unary(action, text, node)
        case [left, action, right]:
            return _numeric(left, action, right, node)
    return _doubt(node, *words)


def double_brackets(test: Node, expander: Expander, node: Node) -> Status:
    # The parser gives `!`, `&&` and `||` no precedence, so they are taken in their written order.
    alternatives: list[list[Status]] = [[]]
    negated = False
    for token in _flattened(test):
        if token == "!":
            negated = not negated
        elif token == "||":
            alternatives.append([])
        elif isinstance(token, dict):
            status = _primary(token, expander, node)
            alternatives[-1].append(negate(status) if negated else status)
            negated = False
    return _either([_both(terms) for terms in alternatives])


def _flattened(test: Node) -> Iterator[Node | str]:
    if test.get("Op") == "!":
        yield "!"
        yield from _flattened(test["X"])
    elif test.get("Op") in ("&&", "||"):
        yield from _flattened(test["X"])
        yield test["Op"]
        yield from _flattened(test["Y"])
    else:
        yield test


def _primary(test: Node, expander: Expander, node: Node) -> Status:
    if test["Type"] == "Word":
        return _unary("-n", expander.text(test), node)
    if test["Type"] == "ParenTest":
        return double_brackets(test["X"], expander, node)
    action, left = test["Op"], expander.text(test["X"])
    if test["Type"] == "UnaryTest":
        return _unary(action, left, node)
    if action in ("=", "==", "!="):
        equal = matches(left, expander.pattern(test["Y"]), node)
        return negate(equal) if action == "!=" else equal
    if action == "=~":
        # Not matched here: a user's expression can take any time, and POSIX's differ from Python's.
        expander.state.set("BASH_REMATCH", unknown.mark(describe(node)))
        expression = expander.pattern(test["Y"], re.escape)
        listed = re.fullmatch(r"\^\(([\w|]+)\)\$", expression)
        if listed and not unknown.cause(left + expression):
            return left in listed[1].split("|")
        return _doubt(node, left, action, expression)
    return _numeric(left, action, expander.text(test["Y"]), node)


def _unary(action: str, text: str, node: Node) -> Status:
    if action == "-z":
        return negate(_unary("-n", text, node))
    if action == "-n" and (unknown.known_start(text) or not text):
        return bool(text)
    # Files are not looked at, because the launch may run on another machine.
    return _doubt(node, action, text)


def _numeric(left: str, action: str, right: str, node: Node) -> Status:
    are_numbers = all(re.fullmatch(r"-?(0|[1-9]\d{0,17})", side) for side in (left, right))
    if action in _NUMERIC and are_numbers:
        return _NUMERIC[action](int(left), int(right))
    return _doubt(node, left, action, right)


def _both(terms: list[Status]) -> Status:
    doubts = [term for term in terms if isinstance(term, Doubt)]
    if False in terms or not doubts:
        return False not in terms
    if len(doubts) == 1:
        return doubts[0]
    return Doubt(tuple(map(repr, doubts)), doubts[0].description)


def _either(terms: list[Status]) -> Status:
    return negate(_both([negate(term) for term in terms]))


def _doubt(node: Node, *question: str) -> Doubt:
    cause = unknown.cause("".join(question))
    return Doubt(question, describe(node) + (f", and so on {cause}" if cause else ""))
