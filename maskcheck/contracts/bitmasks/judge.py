"""Judges whether a bitmask row was rightly called valid, and the logits that it was applied to."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.call import Unreadable
from maskcheck.batch.numbers import number
from maskcheck.contracts.bitmasks.axes import MASKING
from maskcheck.contracts.bitmasks.call import Answer, Validity
from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase
from maskcheck.kit import MEMORY, BitsPicture, Fault, Judgement, Scope, Tested, stray_writes
from maskcheck.oracle import bitmask as oracle

LOW_ENOUGH = -30_000.0
"""A finite value that forbids a token: far below any ordinary logit, and within float16."""
_ORDINARY = 10_000.0


def _bits_around(words: Sequence[int], token: int, vocab_size: int) -> BitsPicture:
    """The word that holds `token`, and the one before it."""
    shown = range(32 * max(0, token // 32 - 1), 32 * (token // 32 + 1))
    bits = tuple(t < 32 * len(words) and oracle.allowed(words, t) for t in shown)
    return BitsPicture(shown.start, bits, tuple(t == token for t in shown), vocab_size)


def judge_valid(
    case: BitmaskValidCase, answer: Validity, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    words, size = case.words.tolist(), case.vocab_size
    yield Tested("output", MEMORY.name, "input-unchanged")
    yield from stray_writes(answer.strays, "bitmask", len(words))
    if answer.input_changed:
        yield Fault("input-unchanged", "It changed the row.")
    token = oracle.first_allowed(words, size)
    if isinstance(answer.valid, Unreadable):
        yield Fault("output", f"It returned {answer.valid.words}.")
        return
    yield Tested("dead-row" if token is None else "live-row")
    if token is not None and not answer.valid:
        bit = f"bit {token % 32} of word {token // 32}"
        sentence = f"It returned False, but token {token} ({bit}) is allowed."
        yield Fault("live-row", sentence, picture=_bits_around(words, token, size))
    elif token is None and answer.valid:
        spare = oracle.first_allowed(words, 32 * len(words))
        why = "no bit is set" if spare is None else f"only bits from vocab_size ({size}) up are set"
        picture = _bits_around(words, size - 1 if spare is None else spare, size)
        yield Fault("dead-row", f"It returned True, but {why}.", picture=picture)


def judge_apply(
    case: BitmaskApplyCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield Tested("output", MEMORY.name, "bitmask-unchanged")
    yield from stray_writes(answer.strays, "logits", case.logits.width)
    yield from stray_writes(answer.bitmask_strays, "bitmask", case.words)
    if answer.written_to:
        yield Fault("bitmask-unchanged", f"It changed the {answer.written_to}.")
    if answer.unreadable:
        yield Fault("output", answer.unreadable)
        return
    masking = MASKING.of(scope)
    listed = set(range(len(case.bitmask)) if case.indices is None else case.indices)
    judged = set()
    for row, first in enumerate(case.logits.first_of_its_kind):
        # A large batch repeats a few rows. The same answer to the same row needs judging once.
        answered = first, case.bitmask[row], row in listed, answer.logits[row].tobytes()
        if answered in judged:
            continue
        judged.add(answered)
        yield from _judge_row(case, answer, row, row in listed, conventions["uncovered"], masking)


def _judge_row(
    case: BitmaskApplyCase, answer: Answer, row: int, is_listed: bool, uncovered: str, masking: str
) -> Judgement:
    width, size = case.logits.width, case.vocab_size or case.covered
    words = case.mask[row].tolist()
    after, changed = answer.logits[row], answer.changed[row]
    before = case.logits.array[row]
    if masking in ("adds", "filled"):
        changed = after != before  # By value: -0.0 + 0 is 0.0.
    # Each column belongs to one property.
    if is_listed:
        banned = np.array(oracle.forbidden(words, width, case.vocab_size, uncovered))
        inside = np.arange(width) < size
        wrong = np.where(banned, _still_allowed(before, after, masking), changed)
        limit = f"vocab_size {size}" if case.vocab_size else f"the bitmask's {size} bits"
        groups = [
            ("forbidden", inside & banned, "is forbidden"),
            ("allowed", inside & ~banned, "is allowed"),
            ("other-columns", ~inside, f"lies past {limit}"),
        ]
    else:
        wrong = changed
        groups = [("other-rows", np.ones_like(changed), "is in a row that indices leaves out")]
    for name, columns, what in groups:
        if columns.any():
            yield Tested(name)
        if (wrong & columns).any():
            token = int((wrong & columns).argmax())
            was, now = number(float(before[token])), number(float(after[token]))
            fate = f"went from {was} to {now}" if changed[token] else f"is still {was}"
            sentence = f"Token {token} of row {row} {what}, but its logit {fate}."
            yield Fault(name, sentence, row=row, picture=_bits_around(words, token, size))


def _still_allowed(
    before: NDArray[np.float32], after: NDArray[np.float32], masking: str
) -> NDArray[np.bool_]:
    """Adding a mask cannot bring down +inf, nor a finite one a huge logit. No model gives those."""
    if masking == "filled":
        return ~(after <= LOW_ENOUGH) & (before <= _ORDINARY)
    allowed: NDArray[np.bool_] = after != -math.inf
    return allowed & (before < math.inf) if masking == "adds" else allowed
