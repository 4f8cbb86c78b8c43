"""Calls a fused head on one rank, without a gradient and then with one."""

from maskcheck.batch.manner import PLAIN
from maskcheck.contracts.heads.axes import GRADIENTS
from maskcheck.contracts.heads.call.outcome import Answer
from maskcheck.contracts.heads.case import HeadCase, Loss
from maskcheck.kit import Scope, Target


def call_on_a_rank(target: Target, case: HeadCase, scope: Scope, device: str) -> Answer:
    """What is run depends on no answer, so the ranks stay in step."""
    from maskcheck.contracts.heads.call.one_pass import run_once

    inference = run_once(target, case, scope, device, training=False)
    if scope.recognising:
        return Answer(inference)
    training = alone = None
    if GRADIENTS.are_taken(scope) and case.trained:
        training = run_once(target, case, scope, device, training=True)
    if "invariant" in scope.properties and case.rows:
        alone = run_once(target, _last_row_alone(case), scope, device, training=False)
    return Answer(inference, training, alone)


def call_alone(target: Target, case: HeadCase, scope: Scope, device: str) -> list[Answer]:
    """An unsharded target is judged as a group of one rank."""
    return [call_on_a_rank(target, case, scope, device)]


def _last_row_alone(case: HeadCase) -> HeadCase:
    alone = case.contiguous().with_rows([int(case.order[-1])])
    return alone.but(repeated_to=None, sequences=min(case.sequences, 1), loss=Loss(), manner=PLAIN)
