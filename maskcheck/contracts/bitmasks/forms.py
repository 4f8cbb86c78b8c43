"""Recognises the form of a bitmask target from its answers to two plain cases."""

import math
from collections.abc import Iterator

import numpy as np

from maskcheck.batch.logits import Logits
from maskcheck.batch.recognition import Recogniser, Trial, judged_by
from maskcheck.contracts.bitmasks.axes import ANSWER, APPLY_AXES, MASKING, VALID_AXES
from maskcheck.contracts.bitmasks.call import Answer
from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase
from maskcheck.contracts.bitmasks.judge import LOW_ENOUGH, judge_valid
from maskcheck.kit import Scope

_LIVE_ROWS = (BitmaskValidCase(40, (0, 4)), BitmaskValidCase(32, (1,)))
# Token 0 is allowed, and holds the -0.0 that an addition turns into 0.0.
_ROW = (-0.0, *(float(token % 7) for token in range(1, 64)))
_BITMASK = ((0x00FF0F35, 0x12345678), (0x0F0F0F01, 0x7654), (0x3301, 0x55AA), (0x71, 0x1))


def _plain_cases(scope: Scope) -> Iterator[BitmaskApplyCase]:
    for bitmask in (_BITMASK, _BITMASK[:1]):
        yield BitmaskApplyCase(Logits.of([_ROW] * len(bitmask)), 2, bitmask)


def _read(case: BitmaskApplyCase, answer: Answer, scope: Scope) -> Trial:
    dropped = answer.logits <= LOW_ENOUGH
    if answer.unreadable or not dropped.any():
        return Trial(answered=not answer.unreadable)
    zeros = answer.logits[:, 0]
    if (answer.logits[dropped] > -math.inf).all():
        masking = "filled"
    elif (zeros == 0).all() and not np.signbit(zeros).any():
        masking = "adds"
    else:
        masking = "sets"
    allowed = np.unpackbits(case.mask.view(np.uint8), axis=1, bitorder="little") == 1
    found = {ANSWER.key: "returned" if answer.is_new else "in-place", MASKING.key: masking}
    return Trial(answered=True, right=np.array_equal(dropped, ~allowed), found=found)


recognise_valid = Recogniser(VALID_AXES, lambda scope: _LIVE_ROWS, judged_by(judge_valid))
recognise_apply = Recogniser(APPLY_AXES, _plain_cases, _read)
