"""Calls a target of log-probs or entropy on one rank, without a gradient and then with one."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import ARRAYS
from maskcheck.batch.call import on_batches
from maskcheck.batch.manner import PLAIN
from maskcheck.contracts.log_probs.axes import plainest
from maskcheck.contracts.log_probs.call.outcome import Answer, Run, Similar
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge import causes
from maskcheck.kit import Scope, Target
from maskcheck.ranks.shards import Sharding


class _Plainest:
    """Whether the last target had a gradient in its plainest case. Asking again for every case
    would take a third of a check's calls, and would come between two cases that are aimed to follow
    each other. All ranks make the same calls, so they remember the same."""

    _target: Target | None = None
    _scope: Scope | None = None
    """It decides the plainest case, and the form in which the target is given it."""
    has_gradient = False

    def is_known(self, target: Target, scope: Scope) -> bool:
        return target is self._target and scope == self._scope

    def keep(self, target: Target, scope: Scope, has_gradient: bool) -> None:
        self._target, self._scope, self.has_gradient = target, scope, has_gradient


_PLAINEST = _Plainest()


@on_batches
def call_alone(target: Target, case: SoftmaxCase, scope: Scope, device: str) -> list[Answer]:
    """An unsharded target is judged as a group of one rank."""
    return [call(target, case, scope, device)]


@on_batches
def call_on_a_rank(target: Target, case: SoftmaxCase, scope: Scope, device: str) -> Answer:
    return call(target, case, scope, device)


def call(target: Target, case: SoftmaxCase, scope: Scope, device: str) -> Answer:
    from maskcheck.contracts.log_probs.call.one_pass import run_once
    from maskcheck.ranks import place

    def run(case: SoftmaxCase, upstream: NDArray[np.float64] | None = None) -> Run | None:
        return run_once(target, case, upstream, scope, device)

    def on_any_rank(holds: object) -> bool:
        return place.on_any_rank(holds, scope.world_size)

    inference, alone = (
        run_once(target, case, None, scope, device, may_raise=not case.sharding),
        None,
    )
    if scope.recognising or (scope.for_a_report and "gradient" not in scope.properties):
        return Answer(inference)
    if not scope.for_a_report and on_any_rank(
        inference and causes.looks_wrong(case, inference.values)
    ):
        others = [(other, run(other)) for other in causes.similar_cases(case, scope)]
        similar = [
            Similar(other, given.values, given.dtype)
            for other, given in others
            if given and given.values is not None
        ]
        if inference and len(similar) == len(others):
            inference = dataclasses.replace(inference, similar=tuple(similar))
    # Only torch's gradients are checked, and autograd might fill the gigabytes between far rows.
    if not ARRAYS.is_torch(scope) or case.is_far:
        return Answer(inference)
    training = run(case, case.upstream)

    # A target that has a gradient in only some cases differs from the plainest in one of them.
    plain = plainest(case.kind, scope)
    if not _PLAINEST.is_known(target, scope):
        tried = run(plain, plain.upstream)
        _PLAINEST.keep(target, scope, on_any_rank(tried and tried.gradient is not None))
    has_gradient: bool | None = _PLAINEST.has_gradient
    if not has_gradient and on_any_rank(training and training.gradient is not None):
        tried = run(plain)  # It may fail on that case for another reason.
        has_gradient = None if on_any_rank(tried and tried.values is None) else False
    # Inference code may refuse logits that require a gradient.
    refuses = not has_gradient and on_any_rank(
        training and training.conduct.raised and not training.in_backward
    )
    if "invariant" in scope.properties and case.rows:
        alone = run(_last_row_alone(case, scope), None if refuses else case.upstream[-1:])
    return Answer(inference, None if refuses else training, alone, has_gradient)


def _last_row_alone(case: SoftmaxCase, scope: Scope) -> SoftmaxCase:
    """The plainest way to put a row. If every way equals it, they equal each other."""
    alone = case.with_rows([int(case.order[-1])])
    sharding = case.sharding
    if sharding and "tp_group" in scope.keywords:
        sharding = Sharding(group="first")
    return alone.but(
        logits=alone.logits.but(gap=0),
        repeated_to=None,
        sequences=min(case.sequences, 1),
        sliced=False,
        manner=PLAIN,
        sharding=sharding,
    )
