"""Judges a call of log-probs or entropy: how it went, what it gave, and what it left behind."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from maskcheck.batch.axes import PRECISION
from maskcheck.contracts.log_probs.axes import OVERWRITING, plainest
from maskcheck.contracts.log_probs.call.outcome import Answer, Runs, joined_gradient, runs_of
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.contracts.log_probs.judge.values import expected_of, gradient_faults, value_faults
from maskcheck.kit import MEMORY, RUNS, Ending, Fault, Judgement, Scope, Tested, stray_writes
from maskcheck.ranks.conduct import (
    Conducts,
    out_of_step,
    stopped_as_unsafe,
    tested_by,
    unsafe_collectives,
)

_TRAINING = " when the logits require a gradient"
_EXP_RANGE = 88


def judge(
    case: SoftmaxCase, answers: Sequence[Answer], scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    inference, training = runs_of(answers, "inference"), runs_of(answers, "training")
    yield from _side_effects(case, inference, scope, "")
    if fault := next(_call_faults(case, inference, RUNS.name, ""), None):
        yield fault
    if any(run.values is None for run in inference.values()) or fault:
        return
    yield Tested("output", MEMORY.name)
    if not OVERWRITING.is_allowed(scope) or case.tokens or case.keep:
        yield Tested("input-unchanged")
    yield tested_by(_conducts(inference), len(answers))
    if not case.rows:
        return

    sampled_token = conventions["sampled-token"] if case.is_filtered else "filtered"
    expected = expected_of(case, PRECISION.of(scope), conventions["greedy"], sampled_token)
    if _has_a_choice(case):
        yield Tested("value")
    if _tempts_a_nan(case):
        yield Tested("finite")
    wrong = _value_faults(expected, inference, scope, "")
    yield from wrong
    if case.logits.is_far:
        return
    yield from _missing_gradient(expected, training, scope, answers[0].plainest_has_gradient)
    yield from _judge_training(expected, training, scope, values_are_right=not wrong)
    if "invariant" in scope.properties and not wrong:
        yield from _judge_invariance(case, inference, training, runs_of(answers, "alone"))


def _judge_training(
    expected: Expected, training: Runs, scope: Scope, values_are_right: bool
) -> Judgement:
    case = expected.case
    yield from _side_effects(case, training, scope, _TRAINING)
    if fault := next(_call_faults(case, training, "gradient", _TRAINING), None):
        yield fault
        return
    if not values_are_right or any(run.values is None for run in training.values()):
        return  # A wrong value has a wrong gradient, which would be the same finding again.
    wrong = _value_faults(expected, training, scope, _TRAINING)
    yield from wrong
    gradient = joined_gradient(training)
    if gradient is not None and not wrong:
        if _has_a_choice(case):
            yield Tested("gradient")
        yield from gradient_faults(expected, gradient)


def _missing_gradient(
    expected: Expected, training: Runs, scope: Scope, plainest_has_one: bool | None
) -> Iterator[Fault]:
    """Inference code never has a gradient. Any other code must always have one."""
    case = expected.case
    if any(run.conduct.raised or run.values is None for run in training.values()):
        return
    has_one = joined_gradient(training) is not None
    if has_one and plainest_has_one is False:
        sentence = "The result carries a gradient to these logits, but none in a plainer case."
    elif not has_one and plainest_has_one:
        # Where 0 is right, as for ignored labels, a constant will do.
        zeros = np.zeros((case.rows, case.logits.width), np.float32)
        if not expected.wrong_gradient(zeros).any():
            return
        sentence = "The result carries no gradient to these logits, but has one in a plainer case."
    else:
        if not has_one and "gradient" in scope.named:
            yield Fault("gradient", "The result carries no gradient to the logits.", kind="missing")
        return
    plainer = f"the plainer case: {'  '.join(plainest(case.kind, scope).show())}"
    yield Fault("gradient", sentence, (plainer,), kind="missing")


def _has_a_choice(case: SoftmaxCase) -> bool:
    return bool((case.live.sum(axis=1) > 1).any())


def _tempts_a_nan(case: SoftmaxCase) -> bool:
    """Whether a token is masked, or exp() of a scaled logit leaves float32's range."""
    limits = _EXP_RANGE * np.array(case.temperatures)[:, None]
    return bool(not case.live.all() or (np.abs(case.logits.array) > limits).any())


def _who(case: SoftmaxCase, rank: int) -> str:
    return f"Rank {rank}" if case.sharding else "It"


def _value_faults(expected: Expected, runs: Runs, scope: Scope, when: str) -> list[Fault]:
    """The first of each property that is being checked."""
    firsts: dict[str, Fault] = {}
    for rank, run in runs.items():
        where = f" on rank {rank}" if expected.case.sharding else ""
        for fault in value_faults(expected, run, where + when, len(runs)):
            firsts.setdefault(fault.property, fault)
    return [fault for name, fault in firsts.items() if name in scope.properties]


def _side_effects(case: SoftmaxCase, runs: Runs, scope: Scope, when: str) -> Iterator[Fault]:
    """What a rank may not do, whether or not it returns."""
    for rank, run in runs.items():
        who = _who(case, rank)
        yield from stray_writes(run.strays, "logits", case.shard_width(len(runs)), who)
        if run.changed and (run.changed != "logits" or not OVERWRITING.is_allowed(scope)):
            yield Fault("input-unchanged", f"{who} changed its {run.changed}{when}.")
    yield from unsafe_collectives(_conducts(runs))


def _call_faults(case: SoftmaxCase, runs: Runs, broken: str, when: str) -> Iterator[Fault]:
    """Why there is nothing to judge, with causes ahead of their effects."""
    for rank, run in runs.items():
        if run.conduct.raised:
            stage = " in the backward pass" if run.in_backward else when
            sentence = (
                f"{_who(case, rank)} raised{stage}{':' if stage else ''} {run.conduct.raised}."
            )
            yield Fault(broken, sentence, kind=Ending.RAISED)
    yield from out_of_step(_conducts(runs), when)
    for rank, run in runs.items():
        if run.values is None and not stopped_as_unsafe(_conducts(runs)):
            yield Fault("output", f"{_who(case, rank)} returned {run.returned}{when}.")


def _conducts(runs: Runs) -> Conducts:
    return {rank: run.conduct for rank, run in runs.items()}


def _judge_invariance(case: SoftmaxCase, inference: Runs, training: Runs, alone: Runs) -> Judgement:
    first = next(run.values for run in inference.values())
    if not alone or first is None:
        return
    lone = next(run.values for run in alone.values())
    yield Tested("invariant")
    last = case.rows - 1
    place = "on one rank" if len(alone) < len(inference) else "in a batch of its own"
    if lone is None:
        yield Fault("invariant", f"Row {last} gives no result when it is run {place}.")
        return
    change = next(_changes(case, first, inference, training), None)
    if change is None and first[last] != lone[0]:
        change = f"Row {last} gives {first[last]:.9g}, but {lone[0]:.9g} when it is run {place}."
    together, apart = joined_gradient(training), joined_gradient(alone)
    if change is None and together is not None and apart is not None:
        real = slice(case.logits.width)
        for token in np.flatnonzero(together[last, real] != apart[0, real])[:1]:
            change = f"The gradient at token {token} of row {last} changes when it is run {place}."
    if change is not None:
        yield Fault("invariant", change)


def _changes(
    case: SoftmaxCase, first: np.ndarray, inference: Runs, training: Runs
) -> Iterator[str]:
    """Where rows that are alike get results that are not."""
    for row in np.flatnonzero(first != first[case.order])[:1]:
        twin = case.order[row]
        yield f"Rows {twin} and {row} are alike, but give {first[twin]:.9g} and {first[row]:.9g}."
    for runs, when in ((inference, ""), (training, _TRAINING)):
        for rank, run in runs.items():
            if run.values is not None and not np.array_equal(run.values, first):
                where = f" on rank {rank}" if case.sharding else ""
                yield f"The result has other bits{where}{when}."
