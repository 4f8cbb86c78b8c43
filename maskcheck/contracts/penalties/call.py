"""Calls a penalties target, and reads its answer."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from maskcheck.cases.penalties import PenaltiesCase
from maskcheck.kit import Scope, Strays, Target


@dataclass(frozen=True)
class Answer:
    logits: NDArray[Any] | None
    """None if there are no logits to read; `unreadable` then says why."""
    unreadable: str = ""
    changed: str = ""
    """An argument that it should have left alone, and did not."""
    strays: Strays = ()


def call(target: Target, case: PenaltiesCase, scope: Scope, device: str) -> Answer:
    import torch

    from maskcheck.kit.tensors import Guarded, describe, to_numpy

    logits = Guarded(case.logits.array, case.logits.dtype, device, case.logits.gap)
    given = logits.tensor
    passed = {name: one for name, one in case.keywords(device).items() if name in scope.keywords}
    returned = target(given, **passed)
    _, strays = logits.changes()

    result, shape = given if returned is None else returned, case.logits.array.shape
    dtypes = (given.dtype, torch.float32, torch.float64)
    if not isinstance(result, torch.Tensor) or result.shape != shape or result.dtype not in dtypes:
        wanted = f"logits of shape {list(shape)}, in {case.logits.dtype} or wider"
        return Answer(None, f"It returned {describe(result)}, not {wanted}.", strays=strays)
    if result.device != given.device:
        return Answer(None, f"Its answer is on {result.device}, not on {device}.", strays=strays)

    def differs(now: Any, fresh: Any) -> bool:
        return not torch.equal(now, fresh) if isinstance(now, torch.Tensor) else bool(now != fresh)

    fresh = case.keywords(device)
    changed = next((name for name in passed if differs(passed[name], fresh[name])), "")
    return Answer(to_numpy(result), changed=changed, strays=strays)
