"""Judges the logits that a bitmask-apply target left."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.bitmask import BitmaskApplyCase
from maskcheck.cases.logits import number
from maskcheck.contracts._forms import form_of
from maskcheck.contracts.bitmask_apply.call import Answer
from maskcheck.contracts.bitmask_valid import bits_around
from maskcheck.kit import MEMORY, Fault, Judgement, Scope, Tested, stray_writes
from maskcheck.oracle import bitmask as oracle

LOW_ENOUGH = -30_000.0
"""A finite value that forbids a token: far below any ordinary logit, and within float16."""
_ORDINARY = 10_000.0


def judge(
    case: BitmaskApplyCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield Tested("output", MEMORY.name, "bitmask-unchanged")
    yield from stray_writes(answer.strays, "logits", case.logits.width)
    yield from stray_writes(answer.bitmask_strays, "bitmask", case.words)
    if answer.bitmask_changed:
        yield Fault("bitmask-unchanged", "It changed the bitmask.")
    if answer.unreadable:
        yield Fault("output", answer.unreadable)
        return
    masking = form_of(scope, "masking")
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
            yield Fault(name, sentence, row=row, picture=bits_around(words, token, size))


def _still_allowed(
    before: NDArray[np.float32], after: NDArray[np.float32], masking: str
) -> NDArray[np.bool_]:
    """Adding a mask cannot bring down +inf, nor a finite one a huge logit. No model gives those."""
    if masking == "filled":
        return ~(after <= LOW_ENOUGH) & (before <= _ORDINARY)
    allowed: NDArray[np.bool_] = after != -math.inf
    return allowed & (before < math.inf) if masking == "adds" else allowed
