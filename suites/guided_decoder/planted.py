"""Guided decoders over the plain-Python matcher: right ones of three designs, and faulty ones."""

from dataclasses import dataclass

import numpy as np
import torch

from maskcheck.fast import GuidedDecoder
from suites.grammar_matcher.planted import STOPPED, CachesRowByLength, SetsTailBits, Stacks
from suites.planted import Planted


@dataclass
class Request:
    matcher: Stacks | None
    failure: str | None = None
    newest: int | None = None
    """Committed, but not yet given to the matcher."""
    advanced: int = 0
    """In the last `mask`: one for the newest token, and one for each draft accepted."""
    dead_at: int | None = None
    drafted: int = 0
    drafting: bool = True


class OneStepLate:
    """Counts as TensorRT-LLM does: the newest token reaches the matcher in the next step."""

    def __init__(self, tokens, stop_tokens, vocab_size, slots, max_draft):
        self.words, self.size, self.max_draft = (
            (tokens, stop_tokens, vocab_size),
            vocab_size,
            max_draft,
        )
        self.requests = {}
        self.bitmask = torch.zeros(1, -(-vocab_size // 32), dtype=torch.int32)

    def admit(self, slot, grammar):
        try:
            self.requests[slot] = Request(grammar and SetsTailBits(grammar, *self.words))
        except ValueError as error:
            self.requests[slot] = self.uncompiled(error)

    def uncompiled(self, error):
        return Request(None, str(error))

    def release(self, slot):
        del self.requests[slot]

    def guided(self, request):
        if request.matcher and not request.failure and request.newest is not None:
            if not request.matcher.accept(request.newest):
                request.failure = f"token {request.newest} is not allowed"
            request.newest = None
        return request.matcher and not request.failure

    def has_valid_token(self, bits, banned):
        return np.delete(bits[: self.size], banned).any()

    def guide(self, request, row, banned):
        """Masks `row`, unless it is at a dead end."""
        request.matcher.fill(self.bitmask, 0)
        bits = np.unpackbits(self.bitmask.numpy().view(np.uint8), bitorder="little")
        if not self.has_valid_token(bits, banned):
            return False
        row.masked_fill_(torch.from_numpy(bits[: self.size] == 0).to(row.device), -np.inf)
        return True

    def accept_draft(self, request, token):
        return request.matcher.accept(token)

    def first_rows(self, batch):
        return np.cumsum([0, *(1 + len(drafts) for drafts in batch.values())]).tolist()

    def mask(self, logits, batch, banned=None):
        for first, (slot, drafts) in zip(self.first_rows(batch), batch.items(), strict=False):
            request = self.requests[slot]
            request.advanced, request.dead_at = 0, None
            if self.guided(request):
                rows = logits[first : first + 1 + len(drafts)]
                self.mask_request(request, rows, drafts, (banned or {}).get(slot, []))
        return self.failures(batch)

    def mask_request(self, request, rows, drafts, banned):
        if not self.guide(request, rows[0], banned):
            request.failure = "no valid token"
            return
        request.advanced = 1
        for position, token in enumerate(drafts, start=1):
            if not self.accept_draft(request, token):
                break
            request.advanced += 1
            if request.matcher.states[-1] == STOPPED:
                break
            if not self.guide(request, rows[position], banned):
                self.later_dead_end(request, position)
                break

    def later_dead_end(self, request, position):
        request.dead_at = position

    def failures(self, batch):
        return {slot: self.requests[slot].failure for slot in batch if self.requests[slot].failure}

    def commit(self, batch):
        for slot, tokens in batch.items():
            request = self.requests[slot]
            if request.dead_at is not None and len(tokens) > request.dead_at:
                self.verified_dead_end(request, tokens)
            elif request.matcher and not request.failure:
                self.roll_back(request, tokens)
        return self.failures(batch)

    def verified_dead_end(self, request, tokens):
        request.failure = "no valid token after the accepted drafts"

    def roll_back(self, request, tokens):
        request.matcher.rollback(request.advanced - len(tokens))
        request.newest = tokens[-1]

    def mask_draft(self, logits, batch, banned=None):
        for row, (slot, drafts) in zip(logits, batch.items(), strict=True):
            request = self.requests[slot]
            if self.guided(request) and request.drafting:
                request.drafting = self.draft(request, row, drafts, (banned or {}).get(slot, []))

    def draft(self, request, row, drafts, banned):
        if drafts and not self.accept_draft(request, drafts[-1]):
            return False
        request.drafted += bool(drafts)
        if request.matcher.states[-1] == STOPPED:
            return False
        return self.guide(request, row, banned) or self.draft_dead_end(request, drafts)

    def draft_dead_end(self, request, drafts):
        return False

    def rollback_drafts(self):
        for request in self.requests.values():
            if request.drafted:
                request.matcher.rollback(request.drafted)
            request.drafted, request.drafting = 0, True


class Stateless:
    """Never rolls back. It refuses a broken grammar at once, and fails a request early."""

    def __init__(self, tokens, stop_tokens, vocab_size, slots, max_draft):
        self.words, self.slots = (tokens, stop_tokens, vocab_size), {}

    def admit(self, slot, grammar):
        self.slots[slot] = grammar and (Stacks(grammar, *self.words), [])

    def release(self, slot):
        self.slots[slot] = None

    def valid(self, slot, drafts, banned=()):
        """The tokens left after `drafts`: none from a dead end on, and None after a rejection."""
        matcher, committed = self.slots[slot]
        state = matcher.states[0]
        for index, token in enumerate([*committed, *drafts]):
            if index >= len(committed) and not set(matcher.allowed(state)) - set(banned):
                return set()
            if (state := matcher.after(state, token)) in (None, STOPPED):
                return None
        return set(matcher.allowed(state)) - set(banned)

    def keep(self, row, slot, drafts, banned):
        if self.slots[slot] and (valid := self.valid(slot, drafts, banned.get(slot, ()))):
            row[sorted(set(range(len(row))) - valid)] = -np.inf

    def mask(self, logits, batch, banned=None):
        self.banned, rows = banned or {}, iter(logits)
        for slot, drafts in batch.items():
            for position in range(1 + len(drafts)):
                self.keep(next(rows), slot, drafts[:position], self.banned)
        guided = [slot for slot in batch if self.slots[slot]]
        return {s: "stuck" for s in guided if not self.valid(s, [], self.banned.get(s, ()))}

    def commit(self, batch):
        failures = {}
        for slot, tokens in batch.items():
            if self.slots[slot]:
                sampled_from = self.valid(slot, tokens[:-1], self.banned.get(slot, ())) or ()
                if tokens[-1] not in sampled_from or self.valid(slot, tokens) == set():
                    failures[slot] = "stuck"
                self.slots[slot][1].extend(tokens)
        return failures

    def mask_draft(self, logits, batch, banned=None):
        for row, (slot, drafts) in zip(logits, batch.items(), strict=True):
            self.keep(row, slot, drafts, banned or {})

    def rollback_drafts(self):
        pass


class OursOverStacks(GuidedDecoder):
    """Ours with neither back end, and with tail bits set in every row."""

    def __init__(self, tokens, stop_tokens, vocab_size, slots, max_draft, device="cpu"):
        self.words = tokens, stop_tokens, vocab_size
        super().__init__(*self.words, slots, max_draft, backend=None, device=device)

    def admit(self, slot, grammar):
        super().admit(slot, grammar and SetsTailBits(grammar, *self.words))


class NoDeadEndTest(OneStepLate):
    def has_valid_token(self, bits, banned):
        return True


class CountsTailBits(OneStepLate):
    def has_valid_token(self, bits, banned):
        return np.delete(bits, banned).any()


class IgnoresBans(OneStepLate):
    def has_valid_token(self, bits, banned):
        return super().has_valid_token(bits, [])


class DeadEndGoesUnreported(OneStepLate):
    def mask_request(self, request, rows, drafts, banned):
        super().mask_request(request, rows, drafts, banned)
        if request.failure:
            request.matcher = request.failure = None


class DraftAdvanceNotRecorded(OneStepLate):
    def draft_dead_end(self, request, drafts):
        request.drafted -= bool(drafts)
        return False


class RollsBackFailedRequest(OneStepLate):
    def commit(self, batch):
        for slot, tokens in batch.items():
            if self.requests[slot].matcher and self.requests[slot].failure:
                self.roll_back(self.requests[slot], tokens)
        return super().commit(batch)


class FailsWholeBatch(OneStepLate):
    def failures(self, batch):
        reasons = list(super().failures(batch).values())
        return dict.fromkeys(batch, reasons[0]) if reasons else {}


class StaleSlot(OneStepLate):
    def admit(self, slot, grammar):
        if grammar is not None or slot not in self.requests:
            super().admit(slot, grammar)

    def release(self, slot):
        request = self.requests[slot]
        self.requests[slot] = Request(request.matcher)
        if request.matcher:
            del request.matcher.states[1:]


class LaterPositionHole(OneStepLate):
    """The token from the unguided row is committed. The matcher objects a step too late."""

    def verified_dead_end(self, request, tokens):
        request.newest = tokens[request.dead_at]


class FailsAtLaterPosition(OneStepLate):
    def later_dead_end(self, request, position):
        request.failure = "no valid token after a draft"


class FailsWhileDrafting(OneStepLate):
    def draft_dead_end(self, request, drafts):
        request.failure = "no valid draft"
        return False


class StopDraftNotRolledBack(OneStepLate):
    def roll_back(self, request, tokens):
        if request.matcher.states[-1] == STOPPED and len(tokens) < request.advanced - 1:
            request.advanced -= 1
        super().roll_back(request, tokens)


class CachesRowAcrossRollback(OneStepLate):
    def admit(self, slot, grammar):
        super().admit(slot, grammar)
        if self.requests[slot].matcher:
            self.requests[slot].matcher = CachesRowByLength(grammar, *self.words)


class CountsRejectedDraft(OneStepLate):
    def draft(self, request, row, drafts, banned):
        before = request.drafted
        goes_on = super().draft(request, row, drafts, banned)
        if drafts and request.drafted == before < len(request.matcher.states) - 1:
            request.drafted += 1
        return goes_on


class KeepsLastDraftLength(OneStepLate):
    """When a request's drafts fall to none, the rows after it are still placed as before."""

    def first_rows(self, batch):
        last = getattr(self, "lengths", {})
        self.lengths = {slot: len(drafts) for slot, drafts in batch.items()}
        widths = [1 + (length or last.get(slot, 0)) for slot, length in self.lengths.items()]
        rows = sum(1 + length for length in self.lengths.values())
        starts = zip(np.cumsum([0, *widths]).tolist(), self.lengths.values(), strict=False)
        return [min(start, rows - 1 - length) for start, length in starts]


class RaisesOnEmptyDraft(OneStepLate):
    def accept_draft(self, request, token):
        if token == -1:
            raise IndexError("token id -1 is out of range")
        return super().accept_draft(request, token)


class DraftRowsLagByOne(OneStepLate):
    def mask_request(self, request, rows, drafts, banned):
        super().mask_request(request, rows, drafts, banned)
        if request.advanced > 2 and request.dead_at is None:
            rows[2] = rows[1]


class SkipsUnguidedRows(OneStepLate):
    """Guided requests are numbered among themselves, not among all."""

    def first_rows(self, batch):
        widths = [(1 + len(d)) * bool(self.requests[slot].matcher) for slot, d in batch.items()]
        return np.cumsum([0, *widths]).tolist()


class LeavesPaddingUnmasked(OneStepLate):
    def guide(self, request, row, banned):
        padding = row[len(self.words[0]) :].clone()
        guided = super().guide(request, row, banned)
        row[len(self.words[0]) :] = padding
        return guided


class ServesBrokenGrammar(OneStepLate):
    def uncompiled(self, error):
        return Request(None)


class CacheEvictsALiveMatcher(OneStepLate):
    """Matchers live in a cache of 32 grammars. An evicted one is built again from scratch."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.cache = {}

    def guided(self, request):
        if request.matcher:
            key = id(request.matcher.rules)
            if key not in self.cache and len(self.cache) >= 32:
                del request.matcher.states[1:]
            self.cache[key] = self.cache.pop(key, None)
            self.cache = dict(list(self.cache.items())[-32:])
        return super().guided(request)


class OldestOf128GrammarsIsFreed(OneStepLate):
    """First in, first out, even while its request runs."""

    def admit(self, slot, grammar):
        super().admit(slot, grammar)
        self.admitted = [*getattr(self, "admitted", ()), self.requests[slot]]
        if len(self.admitted) > 128:
            self.admitted.pop(0).matcher = None


class SlotsIn8Bits(OneStepLate):
    def admit(self, slot, grammar):
        super().admit(slot, grammar)
        self.requests[slot % 256] = self.requests[slot]


class Masks32Drafts(OneStepLate):
    def mask_request(self, request, rows, drafts, banned):
        spare = rows[33:].clone()
        super().mask_request(request, rows, drafts, banned)
        rows[33:] = spare


class CommitsIdsIn16Bits(OneStepLate):
    def roll_back(self, request, tokens):
        super().roll_back(request, [token % 2**16 for token in tokens])


def _aimed(target, fails):
    return Planted("guided-decoder", target, fails, aimed=True)


def _planted(target, fails=None, kind=""):
    return Planted("guided-decoder", target, fails, kind)


PLANTED = [
    _planted(OneStepLate),
    _planted(Stateless),
    _planted(OursOverStacks),
    _planted(NoDeadEndTest, "support", "empty support"),
    _planted(CountsTailBits, "support", "padding and tail bits"),
    _planted(IgnoresBans, "support", "empty support"),
    _planted(DeadEndGoesUnreported, "dead-end"),
    _planted(DraftAdvanceNotRecorded, "rollback", "rollback and termination"),
    _planted(RollsBackFailedRequest, "runs", "rollback and termination"),
    _planted(FailsWholeBatch, "isolation"),
    _planted(StaleSlot, "unguided", "stale slot"),
    _planted(LaterPositionHole, "commits"),
    _planted(FailsAtLaterPosition, "draft-dead-end"),
    _planted(FailsWhileDrafting, "draft-dead-end"),
    _planted(StopDraftNotRolledBack, "rollback", "rollback and termination"),
    _planted(CachesRowAcrossRollback, "rollback", "rollback and termination"),
    _planted(CountsRejectedDraft, "rollback", "rollback and termination"),
    _planted(KeepsLastDraftLength, "rollback", "draft layout"),
    _planted(RaisesOnEmptyDraft, "runs", "draft layout"),
    _planted(DraftRowsLagByOne, "draft-rows", "draft layout"),
    _planted(SkipsUnguidedRows, "unguided", 'spellings of "off", mixed batches'),
    _planted(LeavesPaddingUnmasked, "rows", "padding and tail bits"),
    _aimed(CacheEvictsALiveMatcher, "isolation"),
    _aimed(OldestOf128GrammarsIsFreed, "rollback"),
    _aimed(SlotsIn8Bits, "rows"),
    _aimed(Masks32Drafts, "draft-rows"),
    _aimed(CommitsIdsIn16Bits, "isolation"),
    _planted(ServesBrokenGrammar, "bad-input"),
]
