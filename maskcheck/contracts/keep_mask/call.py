"""Calls a keep-mask target, and reads its answer."""

import dataclasses
import inspect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from maskcheck.cases.keep_mask import PARAMETERS, KeepMaskCase
from maskcheck.contracts._forms import device_for, form_of
from maskcheck.contracts.keep_mask import answers
from maskcheck.contracts.keep_mask.inputs import fit
from maskcheck.contracts.keep_mask.rows import Mask
from maskcheck.kit import AUTO, CannotCheck, Scope, Strays, Target


@dataclass(frozen=True)
class Answer:
    kept: Mask | None
    """None if there is no mask to read; `unreadable` then says why."""
    unreadable: str = ""
    changed: str = ""
    """An argument that it should have left alone, and did not."""
    strays: Strays = ()
    asked_again: bool = False
    """It was also asked for the same rows put another way."""
    unstable: str = ""
    """How the mask changed then, if it did."""
    values: answers.Values | None = None
    """What it returned, where the form says more than the mask does."""
    dtype: str = "float32"
    took_probabilities: bool = False
    refused: bool = False
    """While its form was being recognised, it raised an error of its own making."""


def call(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    answer = _ask(target, case, scope, device)
    kept = answer.kept
    if "invariant" not in scope.properties or kept is None:
        return answer
    for how, rows, restated in _restatements(case):
        again = _ask(target, fit(restated, scope) or restated, scope, device).kept
        answer = dataclasses.replace(answer, asked_again=True)
        if again is None:
            return dataclasses.replace(answer, unstable=f"It gives no mask when it is run {how}.")
        moved = np.argwhere(again != kept[rows])
        if moved.size:
            row, token = rows[moved[0][0]], moved[0][1]
            sentence = f"The mask of row {row} changes at token {token} when it is run {how}."
            return dataclasses.replace(answer, unstable=sentence)
    return answer


def _ask(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    from maskcheck.contracts._forms.calling import REFUSALS, call_with_batches
    from maskcheck.kit.tensors import Guarded, to_numpy

    device = device_for(scope, device)
    takes_probabilities = _takes_probabilities(target, scope)
    given = _probabilities(case) if takes_probabilities else case.logits.array
    last_only = form_of(scope, "shape") == "last-position"
    if last_only:  # An earlier position holds the same tokens in reverse.
        given = np.stack([given[:, ::-1], given], axis=1).reshape(-1, case.logits.width)
    logits = Guarded(given, case.logits.dtype, device, case.logits.gap)
    keywords = {k: value for k, value in case.keywords(device).items() if k in scope.keywords}
    try:
        result = call_with_batches(_giving_no_ids(target, case), [logits.tensor], keywords, scope)
    except REFUSALS:
        if scope.recognising:
            return Answer(None, refused=True)
        raise
    changed, strays = logits.changes()
    if isinstance(result, str):
        return Answer(None, f"It returned {result}.", strays=strays)
    if result is None and form_of(scope, "answer") == "mask":
        return Answer(None, "It returned None, not a mask.", strays=strays)
    if result is None:
        result = logits.tensor[1::2] if last_only else logits.tensor

    values = to_numpy(result)
    form = answers.form_to_read(values, scope)
    if problem := answers.why_unreadable(values, form):
        return Answer(None, f"It returned {problem}.", strays=strays)
    kept = answers.kept_in(values, form, case)
    if takes_probabilities and form == "mask":
        kept &= case.logits.array > -math.inf  # To keep a probability of 0 is to drop it.
    return Answer(
        kept,
        changed="logits" if form == "mask" and changed.any() else case.changed(keywords),
        strays=strays,
        values=values if form in answers.WITH_VALUES or scope.recognising else None,
        dtype=answers.precision_of(result.dtype),
        took_probabilities=takes_probabilities,
    )


def _giving_no_ids(target: Target, case: KeepMaskCase) -> Target:
    """The target, but a token for each row ends the check: that is a job for another contract."""
    from maskcheck.kit.tensors import describe, holds_ids

    def call_it(*batches: Any, **keywords: Any) -> Any:
        returned = target(*batches, **keywords)
        # An integer mask has a value for each token, and so more than one for a row.
        if holds_ids(returned) and 0 < returned.numel() <= case.rows < case.logits.width:
            raise CannotCheck(
                f"the target returned {describe(returned)}: a token for each row, and no mask.\n"
                "A function that draws the token is checked with `maskcheck check sample`."
            )
        return returned

    return call_it


def _takes_probabilities(target: Target, scope: Scope) -> bool:
    """Only a name can tell. By its answers, it might be a sampler that forgot its softmax."""
    if form_of(scope, "input") != AUTO or not scope.recognising:
        return form_of(scope, "input") == "probabilities"
    try:
        first = next(iter(inspect.signature(target).parameters), "")
    except (TypeError, ValueError):
        return False
    return "prob" in first and "log" not in first and "temperature" not in scope.keywords


def _probabilities(case: KeepMaskCase) -> answers.Values:
    logits = case.logits.array.astype(np.float64)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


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
