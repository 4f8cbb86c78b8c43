"""Whole-number arithmetic, as in `$((a * 2))` and `(( a > 1 ))`. It may not set a variable."""

import operator
import re
from collections.abc import Callable

from maskcheck.config import unknown
from maskcheck.config.shell.state import Value
from maskcheck.config.shell.syntax import Node, Unlisted

INTEGER = re.compile(r"-?(0|[1-9]\d{0,17})")
"""With a leading zero it is octal, and with more digits it may overflow."""
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def value(node: Node, operand: Callable[[Node], Value]) -> int | None:
    """None if it is not known. `operand` gives the text of a number or of a variable."""
    if node["Type"] == "ParenArithm":
        return value(node["X"], operand)
    if node["Type"] == "Word":
        text = operand(node)
        if unknown.cause(text):
            return None
        if isinstance(text, str) and INTEGER.fullmatch(text):
            return int(text)
    if node["Type"] == "BinaryArithm" and node["Op"] in OPERATORS:
        left, right = value(node["X"], operand), value(node["Y"], operand)
        if left is None or right is None:
            return None
        # Bash and Python round a negative quotient differently.
        if node["Op"] not in ("/", "%") or (left >= 0 and right > 0):
            result = int(OPERATORS[node["Op"]](left, right))
            return result if INTEGER.fullmatch(str(result)) else None
    raise Unlisted(node)
