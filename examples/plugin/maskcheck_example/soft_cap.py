"""soft-cap: `f(logits, *, cap)` squeezes each logit into (-cap, cap), as Gemma 2 does.

Its target takes a batch of logits, so it lists the axes of a batch, and gets all that they bring.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from maskcheck import kit
from maskcheck.kit import batch

ROUNDING = {"float32": 2.0**-24, "float16": 2.0**-11, "bfloat16": 2.0**-8}
"""The relative error of one operation in each dtype."""


@dataclass(frozen=True)
class CapCase(batch.BatchCase):
    PARAMETERS: ClassVar[Mapping[str, float]] = {"cap": 30.0}

    logits: batch.Logits
    cap: float | tuple[float, ...] = 30.0

    def __post_init__(self) -> None:
        caps = self.values("cap")
        if len(caps) not in (1, self.rows) or not all(1 <= cap <= 100 for cap in caps):
            raise ValueError("cap should be from 1 to 100, for all rows or for each")


AXES: batch.Axes[CapCase] = batch.Axes(
    (
        batch.DTYPE,
        batch.LAYOUT,
        batch.CALLS,
        batch.OFFSETS,
        batch.ROWS,
        batch.Parameters(CapCase),
        batch.SHAPE,
        batch.ARRAYS,
    )
)


def draw_case(choose: batch.Chooser, size: batch.Size, scope: kit.Scope) -> CapCase:
    logits, caps = batch.draw_logits(choose, size, scope), (2.0, 30.0, 50.0)
    if batch.PARAMS.draw(choose, scope) == "scalar":
        return CapCase(logits, choose(caps))
    return CapCase(logits, tuple(caps[row % 3] for row in range(len(logits.rows))))


def around(logits: batch.Logits, scope: kit.Scope) -> CapCase:
    return CapCase(logits, cap=2.0)


@batch.on_batches
def call(target: kit.Target, case: CapCase, scope: kit.Scope, device: str) -> Any:
    from maskcheck.kit.tensors import GuardedLogits, to_numpy

    logits = GuardedLogits(case.logits, scope, device)
    cap = batch.PARAMS.give(case.cap, device)
    arguments = batch.Arguments([logits.tensor], parameters={"cap": cap}, manner=case.manner)
    answer = batch.call_in_form(target, arguments, scope)
    if isinstance(answer, batch.Unreadable):
        return answer
    return to_numpy(logits.rows if answer is None else answer)


def judge(
    case: CapCase,
    answer: NDArray[np.float32] | batch.Unreadable,
    scope: kit.Scope,
    conventions: Mapping[str, str],
) -> kit.Judgement:
    yield kit.Tested("output")
    if isinstance(answer, batch.Unreadable):
        yield kit.Fault("output", f"It returned {answer.words}.")
        return
    for row, logits in enumerate(case.logits.array.astype(np.float64)):
        yield kit.Tested("capped")
        cap = case.at("cap", row)
        right = cap * np.tanh(logits / cap)
        # A few roundings, and float16's smallest step for a quotient that underflows.
        band = 8 * ROUNDING[case.logits.dtype] * np.abs(right) + cap * 2.0**-24
        for token in np.flatnonzero(~(np.abs(answer[row] - right) <= band))[:1]:
            got = f"Token {token} of row {row} is {answer[row, token]:.7g}"
            yield kit.Fault("capped", f"{got}, and should be {right[token]:.7g}.")


_OWN = kit.Contract(
    name="soft-cap",
    summary="Squeezes each logit into (-cap, cap).",
    signature=kit.Signature(("logits",), ("cap",), required=(("cap",),)),
    properties=(
        kit.RUNS,
        kit.Property("output", "The answer has the logits' shape and device."),
        kit.Property("capped", "Each logit x becomes cap * tanh(x / cap)."),
    ),
    cases=kit.Cases(
        type=CapCase,
        stages=batch.stages_of(draw_case, batch.SHARES),
        examples=300,
        show=lambda case: [f"{case.logits.show()}  cap {case.values('cap')[:6]}"],
        simpler=batch.smaller_batches,
        cost=lambda case: case.logits.cost,
        digest=lambda case: case.logits.digest,
    ),
    call=call,
    judge=judge,
)
CONTRACT = batch.with_axes(_OWN, AXES, around)
