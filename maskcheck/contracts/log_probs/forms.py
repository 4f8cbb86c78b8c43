"""Recognises the form of a target of log-probs or entropy from its answers to two plain cases."""

from collections.abc import Callable, Sequence

import numpy as np

from maskcheck.batch.listing import Axes
from maskcheck.batch.recognition import Recogniser, Trial, plain_batches, with_settled
from maskcheck.contracts.log_probs.aimed import around
from maskcheck.contracts.log_probs.axes import TOKEN_SHAPE
from maskcheck.contracts.log_probs.call.outcome import Answer, results, runs_of
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.kit import AUTO, Ask, Recognised, Scope

_NEAR = 0.125
"""In nats. It takes in the rounding of bfloat16, which is no matter of form."""


def recogniser(axes: Axes[SoftmaxCase]) -> Callable[[Ask, Scope], Recognised]:
    def recognise(ask: Ask, scope: Scope) -> Recognised:
        usual, as_flat = _in_every_form(axes, ask, scope)
        if scope.domain.get(TOKEN_SHAPE.key) != AUTO:
            return usual
        # Code that gathers by a column also answers for a single row, which leaves a doubt.
        if usual.doubt or not as_flat.answered:
            column, as_column = _in_every_form(axes, ask, TOKEN_SHAPE.at("column", scope))
            is_no_worse = as_column.right or not as_flat.right
            if as_column.answered and is_no_worse and not column.doubt:
                return with_settled(column, {TOKEN_SHAPE.key: "column"}, axes)
        return with_settled(usual, {TOKEN_SHAPE.key: "flat"}, axes)

    return recognise


def _in_every_form(axes: Axes[SoftmaxCase], ask: Ask, scope: Scope) -> tuple[Recognised, Trial]:
    """The form, and the best that came of any trial."""
    trials: list[Trial] = []

    def read(case: SoftmaxCase, answers: Sequence[Answer], scope: Scope) -> Trial:
        trials.append(_read(case, answers, scope))
        return trials[-1]

    found = Recogniser(axes, _plain_cases, read)(ask, scope)
    return found, max(trials, key=lambda trial: (trial.right, trial.answered), default=Trial())


def _plain_cases(scope: Scope) -> list[SoftmaxCase]:
    return [around(logits, scope) for logits in plain_batches(scope)]


def _read(case: SoftmaxCase, answers: Sequence[Answer], scope: Scope) -> Trial:
    values = results(answers)
    if values is None:
        runs = runs_of(answers, "inference").values()
        return Trial(refused=all(run.conduct.on_purpose for run in runs))
    right, _ = Expected(case).values("float32")
    return Trial(answered=True, right=np.allclose(values, right, rtol=0, atol=_NEAR))
