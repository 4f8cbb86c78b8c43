"""Matchers for a regex, with faults in how they convert it.

They take Python's own parse of the pattern, so they share no reader with the oracle.
"""

import functools
import importlib
import re
import sys

from maskcheck.oracle.ebnf import Alt, Chars, Repeat, Seq, Text
from suites.grammar_matcher.stacks import Stacks

parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
LAST = chr(sys.maxunicode)
SHORTHANDS = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


@functools.cache
def runs_of(shorthand, flags):
    """The ranges that it matches in Python. Those of the first planes are enough to differ."""
    characters = "".join(map(chr, range(0x80 if flags == re.ASCII else 0x2100)))
    inside = re.finditer(f"{shorthand}+", characters, flags)
    ranges = [(run[0][0], run[0][-1]) for run in inside]
    return (*ranges, (chr(len(characters)), LAST)) if shorthand.isupper() else tuple(ranges)


class AsciiRegexes(Stacks):
    flags = re.ASCII
    dot = Chars((("\n", "\n"),), negated=True)

    def __init__(self, grammar, tokens, stop_tokens, vocab_size, notation="regex"):
        if notation not in ("gbnf", "regex"):
            raise ValueError(f"{notation} is not supported")
        self.notation = notation
        super().__init__(grammar, tokens, stop_tokens, vocab_size)

    def read(self, grammar):
        if self.notation == "gbnf":
            return super().read(grammar)
        tree = parser.parse(self.rewritten(grammar))
        if tree.state.flags & re.IGNORECASE:
            raise ValueError("flags are not supported")
        return {"root": self.sequence(tree)}

    def rewritten(self, pattern):
        return pattern

    def sequence(self, tree):
        return Seq(tuple(self.item(operator.name, argument) for operator, argument in tree))

    def item(self, operator, argument):
        match operator:
            case "LITERAL":
                return Text(chr(argument))
            case "NOT_LITERAL":
                return Chars(((chr(argument), chr(argument)),), negated=True)
            case "ANY":
                return self.dot
            case "IN":
                ranges = [
                    pair for kind, value in argument for pair in self.member(kind.name, value)
                ]
                return Chars(tuple(ranges), negated=argument[0][0].name == "NEGATE")
            case "BRANCH":
                return Alt(tuple(map(self.sequence, argument[1])))
            case "SUBPATTERN":
                return self.sequence(argument[-1])
            case "AT":
                return Text("")
        least, most, item = argument
        return Repeat(self.sequence(item), least, None if most == parser.MAXREPEAT else most)

    def member(self, kind, value):
        if kind == "CATEGORY":
            shorthand = SHORTHANDS[value.name.rpartition("_")[2]]
            return runs_of(shorthand.upper() if "NOT" in value.name else shorthand, self.flags)
        if kind == "RANGE":
            return [tuple(map(chr, value))]
        return [] if kind == "NEGATE" else [(chr(value), chr(value))]


class UnicodeRegexes(AsciiRegexes):
    """Another dialect, which is just as right."""

    flags = re.UNICODE
    dot = Chars((), negated=True)


class WordLacksTheUnderscore(AsciiRegexes):
    def member(self, kind, value):
        ranges = super().member(kind, value)
        return [pair for pair in ranges if kind != "CATEGORY" or pair != ("_", "_")]


class NegatedShorthandsAreAscii(AsciiRegexes):
    def member(self, kind, value):
        return [pair for pair in super().member(kind, value) if pair != ("\x80", LAST)]


class EscapedDotIsAnyCharacter(AsciiRegexes):
    def rewritten(self, pattern):
        return re.sub(r"\\.", lambda found: "." if found[0] == r"\." else found[0], pattern)


class EscapedDashMakesARange(AsciiRegexes):
    def rewritten(self, pattern):
        return re.sub(r"([ab])\\-([c-z])", r"\1-\2", pattern)


class OpenCountIsExact(AsciiRegexes):
    def rewritten(self, pattern):
        return pattern.replace(",}", "}")


class LazyMeansOptional(AsciiRegexes):
    """It reads `a+?` as GBNF would."""

    def item(self, operator, argument):
        item = super().item(operator, argument)
        return Repeat(item, 0, 1) if operator == "MIN_REPEAT" else item


class DropsEmptyAlternatives(AsciiRegexes):
    def item(self, operator, argument):
        if operator == "BRANCH":
            argument = None, [branch for branch in argument[1] if len(branch)] or argument[1]
        return super().item(operator, argument)


class AnchorsAreText(AsciiRegexes):
    def item(self, operator, argument):
        if operator == "AT":
            return Text("^" if "BEGINNING" in argument.name else "$")
        return super().item(operator, argument)


class GoesOnAfterAMatch(AsciiRegexes):
    """It asks whether the text starts with a match, as `re.match` does."""

    def read(self, grammar):
        return {"root": Seq((super().read(grammar)["root"], Repeat(self.dot, 0, None)))}


FAULTS = (
    *(WordLacksTheUnderscore, NegatedShorthandsAreAscii, EscapedDotIsAnyCharacter),
    *(EscapedDashMakesARange, OpenCountIsExact, LazyMeansOptional, DropsEmptyAlternatives),
    *(AnchorsAreText, GoesOnAfterAMatch),
)
