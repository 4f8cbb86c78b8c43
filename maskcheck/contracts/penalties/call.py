"""Calls a penalties target, and reads its answer."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.call import Unreadable, call_in_form, on_batches
from maskcheck.contracts.penalties.case import KEYWORDS, PenaltiesCase
from maskcheck.kit import Scope, Strays, Target


@dataclass(frozen=True)
class Answer:
    logits: NDArray[Any] | None
    """None if there are no logits to read; `unreadable` then says why."""
    unreadable: str = ""
    changed: str = ""
    """An argument that it should have left alone, and did not."""
    strays: Strays = ()


@on_batches
def call(target: Target, case: PenaltiesCase, scope: Scope, device: str) -> Answer:
    import torch

    from maskcheck.batch.tensors import GuardedLogits, describe, to_numpy

    logits, passed = GuardedLogits(case.logits, scope, device), case.keywords(device)
    arguments = Arguments(
        [logits.tensor],
        parameters={name: one for name, one in passed.items() if name in case.PARAMETERS},
        lists={name: one for name, one in passed.items() if name not in case.PARAMETERS},
        manner=case.manner,
    )
    result = call_in_form(target, arguments, scope)
    _, strays = logits.changes()
    if result is None:
        result = logits.rows
    if isinstance(result, Unreadable):
        return Answer(None, f"It returned {result.words}.", strays=strays)
    if result.dtype not in (logits.rows.dtype, torch.float32, torch.float64):
        wanted = f"logits in {case.logits.dtype} or wider"
        return Answer(None, f"It returned {describe(result)}, not {wanted}.", strays=strays)

    def differs(now: Any, fresh: Any) -> bool:
        return not torch.equal(now, fresh) if isinstance(now, torch.Tensor) else bool(now != fresh)

    fresh = case.keywords(device)
    changed = next((name for name in KEYWORDS if differs(passed[name], fresh[name])), "")
    return Answer(to_numpy(result), changed=changed, strays=strays)
