"""One call of a target on one rank, with its backward pass if it has one. It needs torch."""

import dataclasses
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.call import Unreadable, call_in_form
from maskcheck.batch.manner import VIEWS
from maskcheck.batch.tensors import describe, to_numpy
from maskcheck.batch.views import as_view
from maskcheck.contracts.log_probs.axes import TOKEN_SHAPE
from maskcheck.contracts.log_probs.call.outcome import Run
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.filters import FILTERS
from maskcheck.kit import Scope, Target, as_target
from maskcheck.ranks.conduct import Conduct
from maskcheck.ranks.place import Place


def run_once(
    target: Target,
    case: SoftmaxCase,
    upstream: NDArray[np.float64] | None,
    scope: Scope,
    device: str,
    may_raise: bool = False,
) -> Run | None:
    """With an upstream gradient, the logits require one. None for a rank that sits it out."""
    place = Place.of(case.sharding.group if case.sharding else None, scope)
    if place.sits_out:
        return None
    given = _Given(case, place, scope, device)
    run = Run()

    def forward_and_backward() -> None:
        nonlocal run  # What was seen before an exception still counts.
        result = call_in_form(TOKEN_SHAPE.calling(target, scope), given.arguments, scope, _read)
        if not isinstance(result, Tensor):
            run = Run(returned=result.words if result else "None")
            return
        values = result.detach().cpu().double().numpy().reshape(-1).copy()
        run = Run(values=values, dtype=str(result.dtype).removeprefix("torch."))
        if upstream is not None and result.requires_grad:
            run = dataclasses.replace(run, in_backward=True)
            backward: Any = as_target(result.backward)
            backward(given.upstream(torch.tensor(upstream).to(result).view(result.shape)))

    with torch.enable_grad():
        leaf = None if upstream is None else given.as_a_models_output()
        if may_raise:
            forward_and_backward()
            conduct = Conduct()
        else:
            _, conduct = place.attempt(forward_and_backward, given.logits.device)
    gradient = None
    if leaf is not None and leaf.grad is not None:
        gradient = to_numpy(leaf.grad).reshape(case.rows, leaf.shape[-1])
    return dataclasses.replace(run, gradient=gradient, conduct=conduct, **given.changes())


def _read(returned: Any, logits: Tensor) -> Tensor | Unreadable:
    shape = logits.shape[:-1]
    if not shape and isinstance(returned, float):
        return torch.tensor(returned, dtype=torch.float64, device=logits.device)
    is_float = isinstance(returned, Tensor) and returned.is_floating_point()
    if not is_float or (returned.shape, returned.device) != (shape, logits.device):
        wanted = f"a floating-point tensor of shape {list(shape)} on the logits' device"
        return Unreadable(f"{describe(returned)}, not {wanted}")
    result: Tensor = returned
    return result


class _Given:
    """One rank's tensors for one call, and what has become of them since."""

    def __init__(self, case: SoftmaxCase, place: Place, scope: Scope, device: str) -> None:
        values, mask = case.shard(place.index, len(place.ranks))
        order = case.order.reshape(case.shape)
        # The position that a slice leaves out holds another row, so that reading it shows.
        stored = np.pad(order, ((0, 0), (0, 1))) if case.sliced else order
        self._guarded = place.guard(case.logits, values[stored.ravel()], scope, device)
        logits = self._guarded.tensor.view(*stored.shape, values.shape[1])
        self.logits = (logits[:, :-1] if case.sliced else logits).detach()

        def per_row(items: Any, dtype: torch.dtype) -> Tensor:
            return torch.from_numpy(np.asarray(items)[order]).to(device, dtype)

        tokens = None if case.tokens is None else per_row(case.tokens, torch.int64)
        keep_mask = None if case.keep is None else per_row(mask, torch.bool)
        temperature: Any = case.temperature
        if isinstance(temperature, tuple):
            temperature = per_row(temperature, torch.float32)
        self.arguments = Arguments(
            [self.logits] if tokens is None else [self.logits, tokens],
            like_logits={"keep_mask": keep_mask},
            parameters={"temperature": temperature},
            others={
                "real_vocab_size": case.logits.width,
                "tp_group": place.tp_group,
                **FILTERS.give(case, scope),
            },
            manner=case.manner,
        )
        others = {"temperature": temperature, "keep_mask": keep_mask, "tokens": tokens}
        self._others = {k: (v, v.clone()) for k, v in others.items() if isinstance(v, Tensor)}
        self._upstream_is_a_view = case.summed or case.manner == VIEWS

    def upstream(self, values: Tensor) -> Tensor:
        """Autograd may hand the same tensor to other nodes too, so it is watched for writes."""
        gradient = as_view(values, values.ndim) if self._upstream_is_a_view else values
        self._others["upstream gradient"] = (gradient, gradient.clone())
        return gradient

    def as_a_models_output(self) -> Tensor:
        """Makes the logits an operation's result, which may be written to. Returns its input."""
        leaf: Tensor = self.logits.clone(memory_format=torch.contiguous_format).requires_grad_()
        self.logits.copy_(leaf)
        return leaf

    def changes(self) -> dict[str, Any]:
        changed, strays = self._guarded.changes()
        names = [name for name, (now, was) in self._others.items() if not torch.equal(now, was)]
        return {"changed": next(iter(names), "logits" if changed.any() else ""), "strays": strays}
