"""A right matcher in plain Python.

It keeps a set of stacks, as llama.cpp does, and shares only the grammar's parser with the oracle.
"""

import functools

import numpy as np

from maskcheck.oracle.ebnf import Alt, Chars, Ref, Repeat, Seq, Text, parse

STOPPED = "stopped"


def code_points(pending):
    """The first and last code point whose UTF-8 starts with `pending`, and the bytes to come."""
    lead = pending[0]
    length = 1 if lead < 0x80 else 0 if lead < 0xC2 else 2 if lead < 0xE0 else 3 + (lead >= 0xF0)
    if not length or lead > 0xF4 or any(byte >> 6 != 2 for byte in pending[1:]):
        return 1, 0, 0
    value = lead if length == 1 else lead & (0x7F >> length)
    for byte in pending[1:]:
        value = value << 6 | byte & 0x3F
    left = length - len(pending)
    first = max(value << 6 * left, (0, 0x80, 0x800, 0x10000)[length - 1])
    return first, min((value + 1 << 6 * left) - 1, 0x10FFFF), left


class Callers:
    """The stacks under one use of a rule. Unshared, an ambiguous grammar has exponentially many."""

    def __init__(self):
        self.stacks = set()


class Stacks:
    """A state is a set of stacks, each with a character class on top or empty, and loose bytes."""

    surrogates = ((0xD800, 0xDFFF),)

    def __init__(self, grammar, tokens, stop_tokens, vocab_size):
        self.rules, self.tokens, self.stop_tokens = self.read(grammar), tokens, stop_tokens
        self.size = vocab_size
        # Parts are numbered, since stacks of numbers are quick to hash.
        self.parts, self.numbers = [], {}
        self.step = functools.cache(self.step)
        self.allowed = functools.cache(self.allowed)
        self.states = [(self.expand(self.push([Ref("root")], ())), b"")]

    def read(self, grammar):
        return parse(grammar)

    def push(self, parts, stack):
        for part in parts:
            if part not in self.numbers:
                self.numbers[part] = len(self.parts)
                self.parts.append(part)
        return (*(self.numbers[part] for part in parts), *stack)

    def openings(self, part):
        """The ways to rewrite `part` on top of a stack."""
        match part:
            case Text(text):
                return [[Chars(((char, char),)) for char in text]]
            case Seq(items):
                return [items]
            case Alt(items):
                return [[item] for item in items]
            case Repeat(item, least, most):
                again = [[item, Repeat(item, max(least - 1, 0), most and most - 1)]]
                return again * (most != 0) + [[]] * (least == 0)

    def expand(self, *stacks):
        seen, todo, entered, left = set(), list(stacks), {}, set()
        while todo:
            if (stack := todo.pop()) in seen:
                continue
            seen.add(stack)
            match top := self.parts[stack[0]] if stack else None:
                case Ref(name):
                    if name not in entered:
                        entered[name] = Callers()
                        todo.append(self.push([self.rules[name], entered[name]], ()))
                    entered[name].stacks.add(stack[1:])
                    todo += [stack[1:]] * (entered[name] in left)
                case Callers():
                    left.add(top)
                    todo += top.stacks
                case Text() | Seq() | Alt() | Repeat():
                    todo += [self.push(way, stack[1:]) for way in self.openings(top)]
        return frozenset(s for s in seen if not s or isinstance(self.parts[s[0]], Chars))

    def matches(self, chars, first, last):
        ranges = [(ord(low), ord(high)) for low, high in chars.ranges]
        holes = [*self.surrogates, *(ranges if chars.negated else ())]
        for low, high in [(0, 0x10FFFF)] if chars.negated else ranges:
            code = max(low, first)
            for start, end in sorted(holes):
                code = end + 1 if start <= code <= end else code
            if code <= min(high, last):
                return True
        return False

    def step(self, state, byte):
        pending = state[1] + bytes([byte])
        first, last, left = code_points(pending)
        stacks = [s for s in state[0] if s and self.matches(self.parts[s[0]], first, last)]
        if not stacks:
            return None
        return (
            (frozenset(stacks), pending) if left else (self.expand(*(s[1:] for s in stacks)), b"")
        )

    def after(self, state, token):
        """The state after `token`, or None."""
        if state == STOPPED or not 0 <= token < len(self.tokens):
            return None
        if token in self.stop_tokens:
            return STOPPED if () in state[0] else None
        for byte in self.tokens[token]:
            state = state and self.step(state, byte)
        return state if self.tokens[token] else None

    def allowed(self, state):
        return [token for token in range(len(self.tokens)) if self.after(state, token)]

    def packed(self, tokens, tail=0):
        bits = np.zeros(-(-self.size // 32) * 32, dtype=np.uint8)
        bits[tokens], bits[self.size :] = 1, tail
        return np.packbits(bits, bitorder="little").view("<i4")

    def accept(self, token):
        state = self.after(self.states[-1], token)
        self.states += [state] if state else []
        return bool(state)

    def fill(self, bitmask, row):
        bitmask.numpy()[row] = self.packed(self.allowed(self.states[-1]))

    def rollback(self, count):
        if not 0 <= count < len(self.states):
            raise ValueError(f"cannot roll back {count} of {len(self.states) - 1} tokens")
        del self.states[len(self.states) - count :]
