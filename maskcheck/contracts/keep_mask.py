"""keep-mask: which tokens survive temperature, top-k, top-p and min-p."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from maskcheck.cases import keep_mask as cases
from maskcheck.cases.keep_mask import FILTERS, PARAMETERS, KeepMaskCase
from maskcheck.cases.logits import Logits, without_runs
from maskcheck.contracts import mask_rows
from maskcheck.contracts.advice import mask_advice
from maskcheck.contracts.base import (
    RUNS,
    Contract,
    Failure,
    Option,
    Property,
    Recorded,
    Scope,
    Signature,
    Stage,
    Target,
)
from maskcheck.contracts.mask_rows import Mask
from maskcheck.contracts.memory import MEMORY, Strays, stray_writes
from maskcheck.strategies import domains, keep_mask_cases
from maskcheck.strategies.logits import Size

SHARES: Mapping[Size, float] = {
    "small": 0.86,
    "medium": 0.11,
    "tall": 0.012,
    "wide": 0.013,
    "long-tail": 0.005,
}
SETTINGS: tuple[Mapping[str, float], ...] = (
    {"top_p": 0.9},
    {"top_p": 0.99},
    {"top_k": 50},
    {"min_p": 0.05},
    {"temperature": 0.7, "top_k": 50, "top_p": 0.9},
)
OUTPUT = Property("output", "The answer has the right type, shape and device, and no NaN.")
INPUT_UNCHANGED = Property(
    "input-unchanged", "Parameters are left alone, and so are logits if it returns a mask."
)


@dataclass(frozen=True)
class Answer:
    kept: Mask | None
    """None if there is no mask to read; `unreadable` then says why."""
    unreadable: str = ""
    changed: str = ""
    """An argument that it should have left alone, and did not."""
    strays: Strays = ()
    unstable: str = ""
    """How the mask changed when the same rows were put another way, if it did."""


def _ask(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    import torch

    from maskcheck.contracts.guard import Guarded, describe, to_numpy

    logits = Guarded(case.logits.array, case.logits.dtype, device, case.logits.gap)
    keywords = {k: value for k, value in case.keywords(device).items() if k in scope.keywords}
    returned = target(logits.tensor, **keywords)
    changed, strays = logits.changes()
    result, shape = logits.tensor if returned is None else returned, case.logits.array.shape
    is_tensor = isinstance(result, torch.Tensor) and result.shape == shape
    if not is_tensor or not (result.dtype == torch.bool or result.is_floating_point()):
        wanted = f"a bool mask or logits of shape {list(shape)}"
        return Answer(None, f"It returned {describe(result)}, not {wanted}.", strays=strays)
    if result.device != logits.tensor.device:
        return Answer(None, f"Its answer is on {result.device}, not on {device}.", strays=strays)
    values, parameter = to_numpy(result), case.changed(keywords)
    if result.dtype == torch.bool:
        return Answer(values, changed="logits" if changed.any() else parameter, strays=strays)
    if np.isnan(values).any():
        row, token = np.argwhere(np.isnan(values))[0]
        return Answer(None, f"It returned NaN for token {token} of row {row}.", strays=strays)
    return Answer(values > -math.inf, changed=parameter, strays=strays)


def _restatements(case: KeepMaskCase) -> Iterator[tuple[str, list[int], KeepMaskCase]]:
    """The same rows put another way: how, which rows, and the case."""
    if case.rows:
        last = case.rows - 1
        scalars = {name: case.at(name, last) for name in PARAMETERS}
        plain = dataclasses.replace(case.logits.with_rows([last]), gap=0)
        yield "alone, contiguous and with scalar parameters", [last], KeepMaskCase(plain, **scalars)
    if case.rows > 1:
        backwards = list(reversed(range(case.rows)))
        yield "with the rows in reverse order", backwards, case.with_rows(backwards)


def call(target: Target, case: KeepMaskCase, scope: Scope, device: str) -> Answer:
    answer = _ask(target, case, scope, device)
    if "invariant" in scope.properties and answer.kept is not None:
        for how, rows, restated in _restatements(case):
            again = _ask(target, adapt(restated, scope) or restated, scope, device).kept
            if again is not None and (moved := np.argwhere(again != answer.kept[rows])).size:
                row, token = rows[moved[0][0]], moved[0][1]
                sentence = f"The mask of row {row} changes at token {token} when it is run {how}."
                return dataclasses.replace(answer, unstable=sentence)
    return answer


def judge(
    case: KeepMaskCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Iterator[Failure]:
    yield from stray_writes(answer.strays, "logits", case.logits.width)
    if answer.changed:
        yield Failure(INPUT_UNCHANGED.name, f"It changed the {answer.changed} that it was passed.")
    if answer.unstable:
        yield Failure("invariant", answer.unstable)
    if answer.kept is None:
        yield Failure(OUTPUT.name, answer.unreadable)
    else:
        yield from mask_rows.judge_rows(case, answer.kept, range(case.rows), scope, conventions)


def judged(case: KeepMaskCase, answer: Answer) -> Iterator[str]:
    yield from (OUTPUT.name, MEMORY.name)
    if answer.kept is not None:
        yield INPUT_UNCHANGED.name
        yield from mask_rows.judged_rows(case, answer.kept, range(case.rows))


def adapt(case: KeepMaskCase, scope: Scope) -> KeepMaskCase | None:
    return cases.within(case, scope.domain, scope.keywords)


def simpler(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    yield from (case.with_rows(rows) for rows in without_runs(case.rows))
    yield from cases.simpler(case)


def stages(scope: Scope, cases_of: Callable[..., Any] = keep_mask_cases) -> list[Stage[Any]]:
    options = {"domain": scope.domain, "keywords": scope.keywords}
    return [
        Stage(size, cases_of(size, nightly=scope.profile == "nightly", **options), share)
        for size, share in SHARES.items()
    ]


def at_setting(setting: Mapping[str, float]) -> KeepMaskCase:
    if setting.get("top_k", 0) % 1:
        raise ValueError("top_k should be a whole number")
    params: dict[str, Any] = {k: int(v) if k == "top_k" else float(v) for k, v in setting.items()}
    return KeepMaskCase(Logits(1, ((0.0,),)), **params)


def recorded_case(
    row: tuple[float, ...], dtype: Any, setting: Mapping[str, float], scope: Scope
) -> KeepMaskCase:
    case = adapt(at_setting(setting).but(logits=Logits(len(row), (row,), dtype)), scope)
    if case is None:
        raise ValueError(
            f"it is outside the target's domain, by its dtype ({dtype}), its temperature, or a "
            "logit too large for --domain values=ordinary"
        )
    return case


def domain_options(keys: domains.Keys) -> dict[str, Option]:
    return {
        key: Option(*entry, many=key == "dtype", widens=key == "values")
        for key, entry in keys.items()
    }


CONTRACT = Contract(
    name="keep-mask",
    summary="Which tokens survive temperature, top-k, top-p and min-p.",
    case_type=KeepMaskCase,
    signature=Signature(("logits",), PARAMETERS, required=(FILTERS,)),
    properties=(
        RUNS,
        OUTPUT,
        MEMORY,
        INPUT_UNCHANGED,
        *mask_rows.PROPERTIES,
        Property("invariant", "A row's mask is bit-identical in any batch or layout.", strict=True),
    ),
    examples=1200,
    stages=stages,
    call=call,
    judge=judge,
    show=lambda case: [case.show()],
    conventions=mask_rows.CONVENTIONS,
    moot=mask_rows.moot,
    probes=mask_rows.PROBES,
    domain=domain_options(domains.KEEP_MASK),
    adapt=adapt,
    simpler=simpler,
    reached=lambda case, answer: mask_rows.mask_tags(case, answer.kept),
    judged=judged,
    advice=mask_advice,
    cost=lambda case: case.logits.cost,
    digest=lambda case: case.logits.digest,
    differ=lambda case, a, b: mask_rows.differ(case, a.kept, b.kept),
    recorded=Recorded(
        recorded_case,
        SETTINGS,
        lambda case, a, b: mask_rows.mass_between(case, a.kept, b.kept),
        at_setting,
    ),
)
