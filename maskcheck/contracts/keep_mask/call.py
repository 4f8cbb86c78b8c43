"""Calls a keep-mask target, and reads its answer."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from maskcheck.cases.keep_mask import PARAMETERS, KeepMaskCase
from maskcheck.contracts.keep_mask.inputs import fit
from maskcheck.contracts.keep_mask.rows import Mask
from maskcheck.kit import Scope, Strays, Target


@dataclass(frozen=True)
class Answer:
    kept: Mask | None
    """None if there is no mask to read; `unreadable` then says why."""
    unreadable: str = ""
    changed: str = ""
    """An argument that it should have left alone, and did not."""
    strays: Strays = ()
    asked_again: bool = False
    """It also gave a mask for the same rows put another way."""
    unstable: str = ""
    """How the mask changed then, if it did."""


def call(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    answer = _ask(target, case, scope, device)
    kept = answer.kept
    if "invariant" not in scope.properties or kept is None:
        return answer
    for how, rows, restated in _restatements(case):
        again = _ask(target, fit(restated, scope) or restated, scope, device).kept
        if again is None:
            continue
        answer = dataclasses.replace(answer, asked_again=True)
        moved = np.argwhere(again != kept[rows])
        if moved.size:
            row, token = rows[moved[0][0]], moved[0][1]
            sentence = f"The mask of row {row} changes at token {token} when it is run {how}."
            return dataclasses.replace(answer, unstable=sentence)
    return answer


def _ask(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    import torch

    from maskcheck.kit.tensors import Guarded, describe, to_numpy

    logits = Guarded(case.logits.array, case.logits.dtype, device, case.logits.gap)
    keywords = {k: value for k, value in case.keywords(device).items() if k in scope.keywords}
    returned = target(logits.tensor, **keywords)
    changed, strays = logits.changes()
    result, shape = logits.tensor if returned is None else returned, case.logits.array.shape
    is_tensor = isinstance(result, torch.Tensor) and result.shape == shape
    if not is_tensor or not (result.dtype == torch.bool or result.is_floating_point()):
        wanted = f"a bool mask or logits of shape {list(shape)}"
        return Answer(None, f"It returned {describe(result)}, not {wanted}.", strays=strays)
    if result.device != logits.tensor.device:
        return Answer(None, f"Its answer is on {result.device}, not on {device}.", strays=strays)
    values, parameter = to_numpy(result), case.changed(keywords)
    if result.dtype == torch.bool:
        return Answer(values, changed="logits" if changed.any() else parameter, strays=strays)
    if np.isnan(values).any():
        row, token = np.argwhere(np.isnan(values))[0]
        return Answer(None, f"It returned NaN for token {token} of row {row}.", strays=strays)
    return Answer(values > -math.inf, changed=parameter, strays=strays)


def _restatements(case: KeepMaskCase) -> Iterator[tuple[str, list[int], KeepMaskCase]]:
    """The same rows put another way: how, which rows, and the case."""
    if case.rows:
        last = case.rows - 1
        scalars = {name: case.at(name, last) for name in PARAMETERS}
        plain = dataclasses.replace(case.logits.with_rows([last]), gap=0)
        yield "alone, contiguous and with scalar parameters", [last], KeepMaskCase(plain, **scalars)
    if case.rows > 1:
        backwards = list(reversed(range(case.rows)))
        yield "with the rows in reverse order", backwards, case.with_rows(backwards)
