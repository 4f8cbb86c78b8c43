"""Calls a bitmask-apply target, and records what it changed."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.bitmask import BitmaskApplyCase
from maskcheck.contracts._forms import device_for, form_of
from maskcheck.kit import AUTO, Scope, Strays, Target


@dataclass(frozen=True)
class Answer:
    logits: NDArray[np.float32]
    changed: NDArray[np.bool_]
    """Which logits differ from the input, bit for bit."""
    strays: Strays
    bitmask_changed: bool
    bitmask_strays: Strays
    is_new: bool = False
    """The logits are those that it returned, and not those that it was given."""
    unreadable: str = ""
    """Why a target that returns new logits gave none."""
    refused: bool = False
    """While its form was being recognised, it raised an error of its own making."""


def call(target: Target, case: BitmaskApplyCase, scope: Scope, device: str) -> Answer:
    from maskcheck.contracts._forms.calling import REFUSALS, call_with_batches
    from maskcheck.kit.tensors import Guarded, describe, to_numpy

    device = device_for(scope, device)
    logits = Guarded(case.logits.array, case.logits.dtype, device, case.logits.gap)
    bitmask = Guarded(case.mask, "int32", device, case.bitmask_gap)
    indices = None if case.indices is None else list(case.indices)
    every_keyword = {"vocab_size": case.vocab_size, "indices": indices}
    keywords = {name: every_keyword[name] for name in scope.keywords}
    returned, refused = None, False
    try:
        returned = call_with_batches(target, [logits.tensor, bitmask.tensor], keywords, scope)
    except REFUSALS:
        if not scope.recognising:
            raise
        refused = True
    changed, strays = logits.changes()
    words_changed, word_strays = bitmask.changes()
    in_place = Answer(
        to_numpy(logits.tensor),
        changed,
        strays,
        bool(words_changed.any()),
        word_strays,
        refused=refused,
    )

    form = form_of(scope, "answer")
    if form == AUTO and scope.recognising and returned is not None and not changed.any():
        form = "returned"
    if form != "returned" or (not case.bitmask and returned is None):
        return in_place
    if returned is None or isinstance(returned, str) or not returned.is_floating_point():
        what = returned if isinstance(returned, str) else f"{describe(returned)}, not logits"
        return dataclasses.replace(in_place, unreadable=f"It returned {what}.")
    if changed.any():
        sentence = "It returns new logits, but this time it also changed those that it was given."
        return dataclasses.replace(in_place, unreadable=sentence)
    new = to_numpy(returned)
    differs = new.view(np.int32) != in_place.logits.view(np.int32)
    return dataclasses.replace(in_place, logits=new, changed=differs, is_new=True)
