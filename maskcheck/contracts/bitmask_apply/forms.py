"""Recognises the form of a bitmask-apply target from its answers to two plain cases."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.cases.bitmask import BitmaskApplyCase
from maskcheck.cases.logits import Logits
from maskcheck.contracts._forms import ARRAYS, recognition, shape_option
from maskcheck.contracts._forms.recognition import Trial
from maskcheck.contracts.bitmask_apply.call import Answer
from maskcheck.contracts.bitmask_apply.judge import LOW_ENOUGH
from maskcheck.kit import AUTO, Ask, Option, Recognised, Scope

_SHAPES = ("batch", "sequence", "row")
OPTIONS = {
    "shape": shape_option(*_SHAPES),
    "arrays": ARRAYS,
    "answer": Option((AUTO, "in-place", "returned"), "returned: new logits, and its own untouched"),
    "masking": Option(
        (AUTO, "sets", "adds", "filled"), "it sets -inf; adds 0 or -inf; or uses a low finite value"
    ),
}
_WORDS = {
    ("answer", "returned"): "it returns new logits",
    ("masking", "adds"): "it adds a mask, so -0.0 may lose its sign and +inf is not judged",
    ("masking", "filled"): "it gives forbidden tokens a low finite value",
}
# Token 0 is allowed, and holds the -0.0 that an addition turns into 0.0.
_ROW = (-0.0, *(float(token % 7) for token in range(1, 64)))
_WORDS_OF_BITS = ((0x00FF0F35, 0x12345678), (0x0F0F0F01, 0x7654), (0x3301, 0x55AA), (0x71, 0x1))


def _trials(ask: Ask, scope: Scope) -> Iterator[Trial]:
    dtype: Any = scope.domain["dtype"].replace("all", "float32").split(",")[0]
    for bitmask in (_WORDS_OF_BITS, _WORDS_OF_BITS[:1]):
        case = BitmaskApplyCase(Logits(len(_ROW), (_ROW,) * len(bitmask), dtype), 2, bitmask)
        answer: Answer | None = ask(case, scope)
        if answer is None or answer.unreadable or answer.refused:
            yield Trial(case, refused=answer is not None and answer.refused)
        else:
            yield _trial_of(case, answer)


def _trial_of(case: BitmaskApplyCase, answer: Answer) -> Trial:
    allowed = np.unpackbits(case.mask.view(np.uint8), axis=1, bitorder="little") == 1
    dropped = answer.logits <= LOW_ENOUGH
    if not dropped.any():
        return Trial(case, answered=True)
    if (answer.logits[dropped] > -math.inf).all():
        masking = "filled"
    else:
        zeros = answer.logits[:, 0]
        masking = "adds" if (zeros == 0).all() and not np.signbit(zeros).any() else "sets"
    found = {"answer": "returned" if answer.is_new else "in-place", "masking": masking}
    return Trial(case, answered=True, right=np.array_equal(dropped, ~allowed), found=found)


def recognise(ask: Ask, scope: Scope) -> Recognised:
    # Row numbers mean nothing beside one row, or beside a batch of sequences.
    shapes = _SHAPES[:1] if "indices" in scope.keywords else _SHAPES
    return recognition.recognise(functools.partial(_trials, ask), scope, shapes, _WORDS)
