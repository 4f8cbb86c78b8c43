"""Judges a call of a fused head: how it went, what it gave, and what it left behind."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from maskcheck.batch.axes import PRECISION
from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.contracts.heads.axes import REDUCTION
from maskcheck.contracts.heads.call.outcome import Answer, Run, Runs, by_rank, first_inference
from maskcheck.contracts.heads.case import HeadCase
from maskcheck.contracts.heads.judge.expected import ExpectedOfHead
from maskcheck.contracts.heads.judge.values import gradient_faults, result_faults
from maskcheck.contracts.heads.properties import BACKWARD, GRADIENT_OF, Missing
from maskcheck.kit import MEMORY, RUNS, Ending, Fault, Judgement, Scope, Tested, stray_writes
from maskcheck.ranks.conduct import (
    Conducts,
    out_of_step,
    stopped_as_unsafe,
    tested_by,
    unsafe_collectives,
)

_TRAINING = " when the inputs require a gradient"
_EXP_RANGE = 88


def judge(
    case: HeadCase, answers: Sequence[Answer], scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    inference = by_rank([answer.inference for answer in answers])
    training = by_rank([answer.training for answer in answers])
    first = first_inference(answers)
    yield from _side_effects(case, inference, "")
    if fault := next(_call_faults(case, inference, first, RUNS.name, ""), None):
        yield fault
    if fault or any(run.log_probs is None for run in inference.values()):
        return
    yield Tested("output", MEMORY.name, "input-unchanged")
    yield tested_by(_conducts(inference), len(answers))

    fed = "log-probs" if first.entropy is None else case.loss.outputs
    expected = ExpectedOfHead(case, PRECISION.of(scope), fed)
    if _has_a_choice(case):
        yield Tested("value", *(["entropy"] if first.entropy else []))
    if _tempts_a_nan(case):
        yield Tested("finite")
    wrong = _result_faults(expected, inference, scope, "")
    yield from wrong
    if training:
        yield from _judge_training(expected, training, first, scope, results_are_right=not wrong)
    alone = by_rank([answer.alone for answer in answers])
    if alone and not wrong:
        yield Tested("invariant")
        for change in itertools.islice(_changes(case, first, inference, training, alone), 1):
            yield Fault("invariant", change)


def _judge_training(
    expected: ExpectedOfHead, training: Runs, first: Run, scope: Scope, results_are_right: bool
) -> Judgement:
    case = expected.case
    yield from _side_effects(case, training, _TRAINING)
    if fault := next(_call_faults(case, training, first, BACKWARD, _TRAINING), None):
        yield fault
        return
    if any(run.log_probs is None or run.conduct.abandoned for run in training.values()):
        return
    if not all(run.fed for run in training.values()):
        # Where every gradient is 0, as for ignored labels, a constant will do.
        if _has_a_choice(case):
            yield _missing_gradient(training)
        return
    yield Tested(BACKWARD)
    if not results_are_right:
        return  # A wrong result has a wrong gradient, which would be the same finding again.
    if wrong := _result_faults(expected, training, scope, _TRAINING):
        yield from wrong
        return
    for name in case.trained:
        if _has_a_choice(case):
            yield Tested(GRADIENT_OF[name])
        faults = gradient_faults(expected, name, training, REDUCTION.is_left_to_the_caller(scope))
        yield from itertools.islice(faults, 1)


def _missing_gradient(training: Runs) -> Fault:
    if all(run.log_probs and run.log_probs.has_gradient for run in training.values()):
        return Fault(BACKWARD, "The entropy carries no gradient.", kind=Missing.ENTROPY)
    return Fault(BACKWARD, "The log-probs carry no gradient.", kind=Missing.LOG_PROBS)


def _has_a_choice(case: HeadCase) -> bool:
    return case.vocab > 1 and any(token != IGNORED_LABEL for token in case.tokens[: case.rows])


def _tempts_a_nan(case: HeadCase) -> bool:
    """Whether exp() of a scaled logit leaves float32's range."""
    limits = _EXP_RANGE * np.array(case.temperatures)[:, None]
    return case.rows > 0 and bool((np.abs(case.distinct_logits) > limits).any())


def _who(case: HeadCase, rank: int) -> str:
    return f"Rank {rank}" if case.sharding else "It"


def _conducts(runs: Runs) -> Conducts:
    return {rank: run.conduct for rank, run in runs.items()}


def _result_faults(expected: ExpectedOfHead, runs: Runs, scope: Scope, when: str) -> list[Fault]:
    """The first of each property that is being checked."""
    firsts: dict[str, Fault] = {}
    for rank, run in runs.items():
        where = f" on rank {rank}" if expected.case.sharding else ""
        for fault in result_faults(expected, run, where + when):
            firsts.setdefault(fault.property, fault)
    return [fault for name, fault in firsts.items() if name in scope.properties]


def _side_effects(case: HeadCase, runs: Runs, when: str) -> Iterator[Fault]:
    """What a rank may not do, whether or not it returns."""
    for rank, run in runs.items():
        for name, width, strays in run.strays:
            yield from stray_writes(strays, name, width, _who(case, rank))
        if run.changed:
            yield Fault("input-unchanged", f"{_who(case, rank)} changed its {run.changed}{when}.")
    yield from unsafe_collectives(_conducts(runs))


def _call_faults(case: HeadCase, runs: Runs, first: Run, broken: str, when: str) -> Iterator[Fault]:
    """Why there is nothing to judge, with causes ahead of their effects."""
    for rank, run in runs.items():
        if run.conduct.raised:
            stage = " in the backward pass" if run.fed else when
            raised = f"raised{stage}:" if stage else "raised"
            sentence = f"{_who(case, rank)} {raised} {run.conduct.raised}."
            yield Fault(broken, sentence, kind=Ending.RAISED)
    yield from out_of_step(_conducts(runs), when)
    if stopped_as_unsafe(_conducts(runs)):
        return
    for rank, run in runs.items():
        if run.log_probs is None:
            yield Fault("output", f"{_who(case, rank)} returned {run.returned}{when}.")
        elif (run.entropy is None) != (first.entropy is None):
            gave = "no entropy" if run.entropy is None else "an entropy"
            yield Fault(
                "output", f"{_who(case, rank)} returned {gave}{when}, unlike the first call."
            )


def _bits(run: Run) -> np.ndarray:
    """`[rows, results]`."""
    return np.array([result.values for result in (run.log_probs, run.entropy) if result]).T


def _changes(
    case: HeadCase, first: Run, inference: Runs, training: Runs, alone: Runs
) -> Iterator[str]:
    """Where rows that are alike get results that are not."""
    bits = _bits(first)
    for row in np.flatnonzero((bits != bits[case.order]).any(axis=1))[:1]:
        yield f"Rows {case.order[row]} and {row} are alike, but their results have other bits."
    for runs, when in ((inference, ""), (training, _TRAINING)):
        for rank, run in runs.items():
            if run.log_probs and not np.array_equal(_bits(run), bits):
                where = f" on rank {rank}" if case.sharding else ""
                yield f"The results have other bits{where}{when}."
    if not np.array_equal(_bits(next(iter(alone.values()))), bits[-1:]):
        yield f"Row {case.rows - 1} has other bits when it is run in a batch of its own."
