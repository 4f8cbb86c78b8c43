"""Judges the answer of a keep-mask target."""

from collections.abc import Mapping

from maskcheck.contracts.masks.call.outcome import Answer
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.contracts.masks.judge.values import judge_answer
from maskcheck.kit import MEMORY, Fault, Judgement, Property, Scope, Tested, impact, stray_writes

INPUT_UNCHANGED = Property(
    "input-unchanged",
    "Parameters are left alone, and so are logits if it returns a mask.",
    impact=impact.SIDE_EFFECT,
)


def judge(
    case: KeepMaskCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield Tested("output", MEMORY.name)
    yield from stray_writes(answer.strays, "logits", case.logits.width)
    if answer.kept is None:
        yield Fault("output", f"It returned {answer.returned}.")
        return
    yield Tested(INPUT_UNCHANGED.name)
    if answer.changed:
        yield Fault(INPUT_UNCHANGED.name, f"It changed the {answer.changed} that it was passed.")
    if answer.asked_again:
        yield Tested("invariant")
    if answer.unstable:
        yield Fault("invariant", answer.unstable)
    rows = range(case.rows)
    yield from judge_answer(
        case, answer.kept, answer.values, answer.dtype, rows, scope, conventions
    )
