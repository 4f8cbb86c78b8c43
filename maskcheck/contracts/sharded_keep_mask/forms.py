"""Recognises the form of a sharded target, as keep-mask does for a whole one."""

import functools
from collections.abc import Iterator

from maskcheck.cases.sharded_keep_mask import ShardedCase
from maskcheck.contracts._forms import recognition, shape_option
from maskcheck.contracts._forms.recognition import Trial
from maskcheck.contracts.keep_mask import answers
from maskcheck.contracts.keep_mask.forms import WORDS, plain_cases, trial_of
from maskcheck.contracts.sharded_keep_mask.inputs import fit
from maskcheck.contracts.sharded_keep_mask.shards import by_rank, joined_values
from maskcheck.kit import Ask, Recognised, Scope

_SHAPES = ("batch", "sequence")
OPTIONS = {"shape": shape_option(*_SHAPES), "answer": answers.OPTION}


def _trials(ask: Ask, scope: Scope) -> Iterator[Trial]:
    for whole, narrow in plain_cases(scope):
        if case := fit(ShardedCase(whole), narrow):
            values = joined_values(by_rank(ask(case, narrow) or ()))
            real = None if values is None else values[:, : whole.logits.width]
            yield trial_of(whole, real, scope)


def recognise(ask: Ask, scope: Scope) -> Recognised:
    return recognition.recognise(functools.partial(_trials, ask), scope, _SHAPES, WORDS)
