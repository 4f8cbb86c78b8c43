"""Judges the answer of a keep-mask target."""

from collections.abc import Mapping

from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.contracts.keep_mask.answers import judge_answer
from maskcheck.contracts.keep_mask.call import Answer
from maskcheck.kit import MEMORY, Fault, Judgement, Property, Scope, Tested, impact, stray_writes

OUTPUT = Property("output", "The answer has the right form, shape and device, and no NaN.")
INPUT_UNCHANGED = Property(
    "input-unchanged",
    "Parameters are left alone, and so are logits if it returns a mask.",
    impact=impact.SIDE_EFFECT,
)


def judge(
    case: KeepMaskCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield Tested(OUTPUT.name, MEMORY.name)
    yield from stray_writes(answer.strays, "logits", case.logits.width)
    if answer.kept is None:
        yield Fault(OUTPUT.name, answer.unreadable)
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
