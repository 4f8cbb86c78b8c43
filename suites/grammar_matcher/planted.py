"""Matchers in plain Python: variants of a right one that are right too, and faulty ones."""

from maskcheck.oracle.ebnf import Chars, Repeat
from suites.grammar_matcher import regexes
from suites.grammar_matcher.stacks import STOPPED, Stacks
from suites.planted import Planted


class SetsTailBits(Stacks):
    def packed(self, tokens):
        return super().packed(tokens, tail=1)


class NarrowsAndSignalsWithStop(Stacks):
    """Keeps only the longest spelling of forced text, and has no empty rows."""

    def allowed(self, state):
        tokens = super().allowed(state)
        alone = len({self.tokens[token][:1] for token in tokens}) == 1 and () not in state[0]
        if alone and sum(bool(self.step(state, byte)) for byte in range(256)) == 1:
            return [max(tokens, key=lambda token: len(self.tokens[token]))]
        return tokens or list(self.stop_tokens)


class ChecksFirstByteOnly(Stacks):
    def allowed(self, state):
        starts = [t for t, text in enumerate(self.tokens) if text and self.step(state, text[0])]
        return [*super().allowed(state), *set(starts).difference(self.stop_tokens)]


class MasksSplitCharacters(Stacks):
    def after(self, state, token):
        state = super().after(state, token)
        return None if state and state != STOPPED and state[1] else state


class LosesDuplicateTokens(Stacks):
    def allowed(self, state):
        return list({self.tokens[token]: token for token in super().allowed(state)}.values())


class AllowsSurrogates(Stacks):
    surrogates = ()


class IgnoresUpperCount(Stacks):
    def openings(self, part):
        if isinstance(part, Repeat) and (part.most or 0) > 1:
            part = Repeat(part.item, part.least, None)
        return super().openings(part)


class AllowsPadding(Stacks):
    def allowed(self, state):
        return [*super().allowed(state), *range(len(self.tokens), self.size)]


class AllowsAllAtDeadEnd(Stacks):
    def allowed(self, state):
        return super().allowed(state) or list(range(len(self.tokens)))


class RaisesAtDeadEnd(Stacks):
    def allowed(self, state):
        if not (tokens := super().allowed(state)):
            raise RuntimeError("no token is allowed")
        return tokens


class KnowsOneStopToken(Stacks):
    def allowed(self, state):
        return [token for token in super().allowed(state) if token not in self.stop_tokens[1:]]


class AcceptsSpecialTokens(Stacks):
    def accept(self, token):
        if token < len(self.tokens) and self.tokens[token]:
            return super().accept(token)
        self.states.append(self.states[-1])
        return True


class KeepsPartOfRejectedToken(Stacks):
    def accept(self, token):
        accepted = super().accept(token)
        for byte in b"" if accepted else b"".join(self.tokens[token : token + 1]):
            if not (state := self.step(self.states[-1], byte)):
                break
            self.states[-1] = state
        return accepted


class StopIsNoRollbackStep(Stacks):
    def rollback(self, count):
        super().rollback(min(count + (self.states[-1] == STOPPED), len(self.states) - 1))


class CachesRowByLength(Stacks):
    """The last row is reused for any history of its length, though a rollback came between."""

    cached = None, None

    def fill(self, bitmask, row):
        if self.cached[0] != len(self.states):
            self.cached = len(self.states), self.packed(self.allowed(self.states[-1]))
        bitmask.numpy()[row] = self.cached[1]


class NeverClearsBits(Stacks):
    def fill(self, bitmask, row):
        bitmask.numpy()[row] |= self.packed(self.allowed(self.states[-1]))


class FillsFromRowOnwards(Stacks):
    def fill(self, bitmask, row):
        super().fill(bitmask, slice(row, None))


class LosesTheLastLeadByte(Stacks):
    """A range of 3-byte characters is split by lead byte, and the last piece starts too late."""

    def matches(self, chars, first, last):
        for low, high in ((ord(low), ord(high)) for low, high in chars.ranges):
            spans_lead_bytes = low >= 0x800 and high <= 0xFFFF and low >> 12 < high >> 12
            if spans_lead_bytes and high & ~0xFFF <= first <= last < high & ~0x3F:
                return chars.negated
        return super().matches(chars, first, last)


class Holds64Ranges(Stacks):
    def matches(self, chars, first, last):
        return super().matches(Chars(chars.ranges[:64], chars.negated), first, last)


class CountsPast128AreUnbounded(Stacks):
    def openings(self, part):
        if isinstance(part, Repeat) and (part.most or 0) > 128:
            part = Repeat(part.item, part.least, None)
        return super().openings(part)


class RefusesACountOf2000(Stacks):
    def openings(self, part):
        if isinstance(part, Repeat) and (part.most or 0) >= 2000:
            raise ValueError("the number of repetitions exceeds sane defaults")
        return super().openings(part)


class CountsIn12Bits(Stacks):
    def openings(self, part):
        if isinstance(part, Repeat) and part.most:
            part = Repeat(part.item, part.least, part.most % 2**12)
        return super().openings(part)


class Holds256Alternatives(Stacks):
    def openings(self, part):
        return super().openings(part)[:256]


class Reads128BytesOfAToken(Stacks):
    def __init__(self, grammar, tokens, stop_tokens, vocab_size):
        super().__init__(grammar, [token[:128] for token in tokens], stop_tokens, vocab_size)


class TokensAreCStrings(Stacks):
    def __init__(self, grammar, tokens, stop_tokens, vocab_size):
        super().__init__(grammar, [t.partition(b"\0")[0] for t in tokens], stop_tokens, vocab_size)


class Remembers200Tokens(Stacks):
    def rollback(self, count):
        super().rollback(min(count, 200))


class Lists1024AllowedTokens(Stacks):
    def allowed(self, state):
        return super().allowed(state)[:1024]


class TokenIdsIn16Bits(Stacks):
    def packed(self, tokens):
        return super().packed([token % 2**16 for token in tokens])


def _aimed(target, fails):
    return Planted("grammar-matcher", target, fails, aimed=True)


def _planted(target, fails=None, kind="", **conventions):
    keys = {key.replace("_", "-"): value for key, value in conventions.items()}
    return Planted("grammar-matcher", target, fails, kind, keys)


REGEXES_ONLY = {"domain": {"notations": "regex"}}
PLANTED = [
    _planted(Stacks, unfinishable="allowed", forced_text="exact", lexing="exact", dead_end="empty"),
    _planted(SetsTailBits, stop_spelling="ignored"),
    _planted(NarrowsAndSignalsWithStop, forced_text="narrowed", dead_end="stop-only"),
    _planted(ChecksFirstByteOnly, "mask"),
    _planted(MasksSplitCharacters, "mask"),
    _planted(LosesDuplicateTokens, "mask"),
    _planted(AllowsSurrogates, "mask"),
    _planted(IgnoresUpperCount, "mask"),
    _planted(AllowsPadding, "mask", "padding and tail bits"),
    _planted(AllowsAllAtDeadEnd, "mask", "empty support"),
    _planted(RaisesAtDeadEnd, "runs", "empty support"),
    _planted(KnowsOneStopToken, "stop"),
    _planted(AcceptsSpecialTokens, "accept"),
    _planted(KeepsPartOfRejectedToken, "reject"),
    _planted(StopIsNoRollbackStep, "rollback", "rollback and termination"),
    _planted(CachesRowByLength, "mask", "rollback and termination"),
    _aimed(LosesTheLastLeadByte, "mask"),
    _aimed(Holds64Ranges, "mask"),
    _aimed(CountsPast128AreUnbounded, "mask"),
    _aimed(RefusesACountOf2000, "runs"),
    _aimed(CountsIn12Bits, "mask"),
    _aimed(Holds256Alternatives, "mask"),
    _aimed(Reads128BytesOfAToken, "mask"),
    _aimed(TokensAreCStrings, "mask"),
    _aimed(Remembers200Tokens, "mask"),
    _aimed(Lists1024AllowedTokens, "mask"),
    _aimed(TokenIdsIn16Bits, "mask"),
    _planted(NeverClearsBits, "buffer", "stale slot"),
    _planted(FillsFromRowOnwards, "buffer", "another row's parameter or mask"),
    Planted("grammar-matcher", regexes.AsciiRegexes, slow=True),
    Planted("grammar-matcher", regexes.UnicodeRegexes, options=REGEXES_ONLY),
    *(
        Planted("grammar-matcher", fault, "mask", options=REGEXES_ONLY, aimed=True)
        for fault in regexes.FAULTS
    ),
]
