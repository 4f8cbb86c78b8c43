"""The outcome of `[ ... ]`, `[[ ... ]]` and a pattern of `case`. None means either."""

import fnmatch
import re

from maskcheck.config import unknown
from maskcheck.config.shell import arithmetic
from maskcheck.config.shell.state import Status
from maskcheck.config.shell.syntax import Node, Unlisted, descendants
from maskcheck.config.shell.words import Expander

_COMPARISONS = {"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}


def negated(status: Status) -> Status:
    return None if status is None else not status


def matches(text: str, pattern: str) -> Status:
    if pattern == "*":
        return True
    has_more_than_wildcards = re.search(r"[\[(\\]", pattern)
    if unknown.cause(text + pattern) or has_more_than_wildcards:
        return None
    return fnmatch.fnmatchcase(text, pattern)


def test(words: list[str]) -> Status:
    """`[ words ]`. Files are not looked at, because the launch may run on another machine."""
    if any(map(unknown.cause, words)):
        return None
    match words:
        case [text] | ["-n", text]:
            return text != ""
        case ["-z", text]:
            return text == ""
        case [left, "=" | "==", right]:
            return left == right
        case [left, "!=", right]:
            return left != right
        case [left, action, right] if action in _COMPARISONS:
            if arithmetic.INTEGER.fullmatch(left) and arithmetic.INTEGER.fullmatch(right):
                return bool(arithmetic.OPERATORS[_COMPARISONS[action]](int(left), int(right)))
    return None


def double_brackets(node: Node, expander: Expander) -> Status:
    if node["Type"] == "Word":
        return test([expander.text(node)])
    action = node.get("Op", "")
    if action in ("", "!"):  # Parentheses, or a negation.
        double_brackets(node["X"], expander)
        return None
    if action in ("&&", "||"):
        sides = {double_brackets(node[side], expander) for side in ("X", "Y")}
        # The parser gives the two no precedence, so a mixture cannot be read from its tree.
        is_mixed = {"&&", "||"} <= {each.get("Op") for each in descendants(node)}
        deciding = action == "||"
        if is_mixed or (None in sides and deciding not in sides):
            return None
        return deciding if deciding in sides else not deciding
    left = expander.text(node["X"])
    if node["Type"] == "UnaryTest":
        return test([action, left])
    if action in ("=", "==", "!="):
        equal = matches(left, expander.pattern(node["Y"]))
        return negated(equal) if action == "!=" else equal
    right = expander.text(node["Y"])
    # Here bash evaluates each side of `-eq` as arithmetic, which may set a variable.
    is_number = [re.fullmatch(r"-?\d*", side) or unknown.cause(side) for side in (left, right)]
    if action in _COMPARISONS and not all(is_number):
        raise Unlisted(node)
    return test([left, action, right])
