"""Calls a bitmask target, and records what it answered and what it changed."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.axes import ARRAYS, PART
from maskcheck.batch.call import Unreadable, call_in_form, on_batches
from maskcheck.contracts.bitmasks.axes import ANSWER
from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase
from maskcheck.kit import AUTO, Scope, Strays, Target


@dataclass(frozen=True)
class Validity:
    valid: bool | Unreadable
    input_changed: bool
    strays: Strays


@on_batches
def call_valid(target: Target, case: BitmaskValidCase, scope: Scope, device: str) -> Validity:
    from maskcheck.batch.tensors import Guarded

    row = Guarded(case.words[None], "int32", device)
    returned = ARRAYS.call(target, (row.tensor[0], case.vocab_size), {}, scope)
    returned = ARRAYS.take_back(PART.take(returned, scope), device)
    changed, strays = row.changes()
    return Validity(_truth_value(returned), bool(changed.any()), strays)


def _truth_value(returned: Any) -> bool | Unreadable:
    """`torch.any` gives a tensor, and a kernel gives 0 or 1. Each serves wherever a bool does."""
    import torch

    from maskcheck.batch.tensors import describe

    is_array = isinstance(returned, torch.Tensor)
    value = returned.item() if is_array and math.prod(returned.shape) == 1 else returned
    if isinstance(value, int) and value in (0, 1):
        return bool(value)
    return Unreadable(f"{describe(returned)}, not a bool")


@dataclass(frozen=True)
class Answer:
    logits: NDArray[np.float32]
    changed: NDArray[np.bool_]
    """Which logits differ from the input, bit for bit."""
    strays: Strays
    written_to: str
    """Another argument that it changed."""
    bitmask_strays: Strays
    is_new: bool = False
    """The logits are those that it returned, and not those that it was given."""
    unreadable: str = ""
    """Why a target that returns new logits gave none."""


@on_batches
def call_apply(target: Target, case: BitmaskApplyCase, scope: Scope, device: str) -> Answer:
    from maskcheck.batch.tensors import Guarded, GuardedLogits, describe, to_numpy

    logits = GuardedLogits(case.logits, scope, device)
    bitmask = Guarded(case.mask, "int32", device, case.bitmask_gap)
    indices = None if case.indices is None else list(case.indices)
    keywords = {"vocab_size": case.vocab_size, "indices": indices}
    arguments = Arguments([logits.tensor, bitmask.tensor], others=keywords, manner=case.manner)
    returned = call_in_form(target, arguments, scope)
    changed, strays = logits.changes()
    words_changed, word_strays = bitmask.changes()
    written_to = "bitmask" if words_changed.any() else ""
    if indices is not None and tuple(indices) != case.indices:
        written_to = "indices"
    in_place = Answer(to_numpy(logits.rows), changed, strays, written_to, word_strays)

    returns_logits = ANSWER.of(scope) == "returned"
    if ANSWER.of(scope) == AUTO and scope.recognising:
        returns_logits = returned is not None and not changed.any()
    if not returns_logits or (not case.rows and returned is None):
        return in_place
    if isinstance(returned, Unreadable):
        return dataclasses.replace(in_place, unreadable=f"It returned {returned.words}.")
    if returned is None or not returned.is_floating_point():
        sentence = f"It returned {describe(returned)}, not logits."
        return dataclasses.replace(in_place, unreadable=sentence)
    if changed.any():
        sentence = "It returns new logits, but this time it also changed those that it was given."
        return dataclasses.replace(in_place, unreadable=sentence)
    new = to_numpy(returned)
    differs = new.view(np.int32) != in_place.logits.view(np.int32)
    return dataclasses.replace(in_place, logits=new, changed=differs, is_new=True)
