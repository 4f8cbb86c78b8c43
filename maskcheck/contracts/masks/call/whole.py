"""Calls a keep-mask target on a whole batch."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.call import Unreadable, call_in_form, like_the_logits, on_batches
from maskcheck.batch.manner import PLAIN
from maskcheck.contracts.masks.axes import ANSWER, AXES, INPUT, Answers
from maskcheck.contracts.masks.call import reading
from maskcheck.contracts.masks.call.outcome import Answer
from maskcheck.contracts.masks.case import PARAMETERS, KeepMaskCase
from maskcheck.kit import AUTO, CannotCheck, Scope, Target


@on_batches
def call(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    answer = _ask(target, case, scope, device)
    kept = answer.kept
    if "invariant" not in scope.properties or kept is None:
        return answer
    for how, rows, restated in _restatements(case):
        again = _ask(target, AXES.fit(restated, scope) or restated, scope, device).kept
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
    from maskcheck.batch.tensors import GuardedLogits, to_numpy

    input_named = _input_named(target, scope)
    takes_probabilities = INPUT.is_probabilities(
        INPUT.at(input_named, scope) if input_named else scope
    )
    given = case.logits.probabilities if takes_probabilities else None
    logits, parameters = GuardedLogits(case.logits, scope, device, given), case.keywords(device)
    arguments = Arguments([logits.tensor], parameters=parameters, manner=case.manner)
    result = call_in_form(target, arguments, scope, functools.partial(_no_token_ids, case))
    logits_changed, strays = logits.changes()
    if isinstance(result, Unreadable):
        return Answer(None, result.words, strays=strays)
    if result is None and ANSWER.settled(scope) is Answers.MASK:
        return Answer(None, "None, not a mask", strays=strays)
    if result is None:
        result = logits.rows

    values = to_numpy(result)
    form = reading.form_to_read(values, scope)
    if problem := reading.why_unreadable(values, form):
        return Answer(None, problem, strays=strays)
    kept, changed = reading.kept_in(values, form, case), reading.changed_parameter(case, parameters)
    if form is Answers.MASK and takes_probabilities:
        kept &= case.logits.array > -math.inf  # To keep a probability of 0 is to drop it.
    if form is Answers.MASK and logits_changed.any():
        changed = "logits"
    return Answer(
        kept,
        values=values if form.have_values or scope.recognising else None,
        dtype=reading.precision_of(result.dtype),
        changed=changed,
        strays=strays,
        input_named=input_named,
    )


def _no_token_ids(case: KeepMaskCase, returned: Any, logits: Any) -> Any:
    """A token for each row ends the check: that is a job for another contract."""
    from maskcheck.batch.tensors import describe, holds_ids

    # An integer mask has a value for each token, and so more than one for a row.
    if holds_ids(returned) and 0 < returned.numel() <= case.rows < case.logits.width:
        raise CannotCheck(
            f"the target returned {describe(returned)}: a token for each row, and no mask.\n"
            "A function that draws the token is checked with `maskcheck check sample`."
        )
    return like_the_logits(returned, logits)


def _input_named(target: Target, scope: Scope) -> str:
    """Only a name can tell. By its answers, it might be a sampler that forgot its softmax."""
    if INPUT.of(scope) != AUTO or not scope.recognising:
        return ""
    try:
        first = next(iter(inspect.signature(target).parameters), "")
    except (TypeError, ValueError):
        return ""
    if "prob" not in first or "logit" in first:
        return ""
    if "log" in first:
        return "log-probs"
    return "" if "temperature" in scope.keywords else "probabilities"


def _restatements(case: KeepMaskCase) -> Iterator[tuple[str, list[int], KeepMaskCase]]:
    """The same rows put another way: how, which rows, and the case."""
    if case.rows:
        last = case.rows - 1
        scalars = {name: case.at(name, last) for name in PARAMETERS}
        alone = KeepMaskCase(case.logits.with_rows([last]), **scalars).contiguous()
        yield "alone, contiguous and with scalar parameters", [last], alone
    if case.rows > 1:
        backwards = list(reversed(range(case.rows)))
        reverse = case.with_rows(backwards).but(manner=PLAIN)
        yield "with the rows in reverse order", backwards, reverse
