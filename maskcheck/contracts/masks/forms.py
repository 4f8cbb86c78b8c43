"""Recognises the form of a keep-mask target from its answers to a few plain cases."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from maskcheck.batch.recognition import Recogniser, Trial, plain_batches
from maskcheck.contracts.masks.axes import ANSWER, AXES, INPUT, SHARDED_AXES
from maskcheck.contracts.masks.call.outcome import Answer, Shard, by_rank, joined_values
from maskcheck.contracts.masks.call.reading import Values, form_shown, kept_in
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase
from maskcheck.kit import Scope

_SETTINGS: tuple[dict[str, Any], ...] = ({"top_k": 3}, {"top_p": 0.875}, {"min_p": 0.25})
_KEPT = 3
"""Under each setting and every convention."""


def _plain_cases(scope: Scope) -> Iterator[KeepMaskCase]:
    for logits in plain_batches(scope):
        yield from (KeepMaskCase(logits, **setting) for setting in _SETTINGS)


def _trial_of(case: KeepMaskCase, values: Values | None, scope: Scope) -> Trial:
    if values is None:
        return Trial()
    form = ANSWER.settled(scope) or form_shown(values)
    if form is None:
        return Trial(answered=True)
    logits = case.logits.array
    best = logits >= np.sort(logits, axis=1)[:, -_KEPT, None]
    right = np.array_equal(kept_in(values, form, case), best)
    return Trial(answered=True, right=right, found={ANSWER.key: form.value})


def _read(case: KeepMaskCase, answer: Answer, scope: Scope) -> Trial:
    trial = _trial_of(case, answer.values, scope)
    if not answer.input_named:
        return trial
    return dataclasses.replace(trial, found={**trial.found, INPUT.key: answer.input_named})


def _read_shards(case: ShardedCase, outcome: Sequence[Shard], scope: Scope) -> Trial:
    shards = by_rank(outcome)
    values = joined_values(shards)
    if values is None:
        return Trial(refused=all(shard.conduct.on_purpose for shard in shards.values()))
    return _trial_of(case.whole, values[:, : case.whole.logits.width], scope)


recognise = Recogniser(AXES, _plain_cases, _read)
recognise_sharded = Recogniser(
    SHARDED_AXES, lambda scope: map(ShardedCase, _plain_cases(scope)), _read_shards
)
