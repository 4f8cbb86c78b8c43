"""One call of a fused head on one rank, with its backward pass if it has one. It needs torch."""

import dataclasses
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maskcheck.batch.call import Unreadable
from maskcheck.batch.manner import KEPT_ARGUMENTS, LATER_CALL, VIEWS
from maskcheck.batch.tensors import Guarded, describe, to_numpy
from maskcheck.batch.views import as_view
from maskcheck.contracts.heads.call.outcome import Result, Run
from maskcheck.contracts.heads.case import HeadCase, Input, Outputs
from maskcheck.kit import Scope, Target, as_target
from maskcheck.ranks.conduct import Conduct
from maskcheck.ranks.place import Place


def run_once(
    target: Target, case: HeadCase, scope: Scope, device: str, *, training: bool
) -> Run | None:
    """None for a rank that sits the case out."""
    place = Place.of(case.sharding.group if case.sharding else None, scope)
    if place.sits_out:
        return None
    given = _Given(case, place, scope, device)
    hidden, trained = given.inputs["hidden"], case.trained if training else ()
    for name in trained:
        given.inputs[name].requires_grad_()
    run = Run()

    def forward_and_backward() -> None:
        nonlocal run  # What was seen before an exception still counts.
        if case.manner == KEPT_ARGUMENTS:
            given.call_before_a_step(target)
        returned = given.call(target, hidden)
        if case.manner == LATER_CALL:  # As for the other half of a preference pair.
            given.call(target, (-hidden).detach().requires_grad_(hidden.requires_grad))
        results = _read(returned, hidden)
        if isinstance(results, Unreadable):
            run = Run(returned=results.words)
            return
        log_probs, entropy = results
        run = Run(log_probs=_kept(log_probs), entropy=None if entropy is None else _kept(entropy))
        if not training:
            return
        fed = "log-probs" if entropy is None else case.loss.outputs
        terms = _terms_of_the_loss(case, log_probs, entropy, fed)
        if all(result.requires_grad for result, _ in terms):
            run = dataclasses.replace(run, fed=fed)
            backward: Any = as_target(torch.autograd.backward)
            backward(*zip(*terms, strict=True))

    with torch.set_grad_enabled(training):
        if training or case.sharding:
            _, conduct = place.attempt(forward_and_backward, hidden.device)
        else:  # The runner tells a refusal from a fault.
            forward_and_backward()
            conduct = Conduct()
    gradients = {name: _gradient(given.inputs[name]) for name in trained if run.fed}
    return dataclasses.replace(run, gradients=gradients, conduct=conduct, **given.changes())


def _read(returned: Any, hidden: Tensor) -> tuple[Tensor, Tensor | None] | Unreadable:
    is_pair = isinstance(returned, tuple | list) and len(returned) == 2
    log_probs, entropy = returned if is_pair else (returned, None)
    shape = hidden.shape[:-1]
    for result in [log_probs] if entropy is None else [log_probs, entropy]:
        is_float = isinstance(result, Tensor) and result.is_floating_point()
        if not is_float or (result.shape, result.device) != (shape, hidden.device):
            wanted = f"a floating-point tensor of shape {list(shape)} on the inputs' device"
            within = "a pair with " if is_pair else ""
            return Unreadable(f"{within}{describe(result)}, not {wanted}")
    return log_probs, entropy


def _kept(result: Tensor) -> Result:
    values = result.detach().cpu().double().numpy().reshape(-1).copy()
    return Result(values, str(result.dtype).removeprefix("torch."), result.requires_grad)


def _terms_of_the_loss(
    case: HeadCase, log_probs: Tensor, entropy: Tensor | None, fed: Outputs
) -> list[tuple[Tensor, Tensor]]:
    """Each result that feeds the loss, with its upstream gradient."""

    def term(result: Tensor, upstream: Any) -> tuple[Tensor, Tensor]:
        if case.loss.plain_sum:
            return result, result.new_ones(()).expand(result.shape)
        return result, _in_its_manner(case, torch.tensor(upstream).to(result).view(result.shape))

    of_log_probs, of_entropy = case.upstream()
    terms = [] if fed == "entropy" else [term(log_probs, of_log_probs)]
    if entropy is not None and fed != "log-probs":
        terms.append(term(entropy, of_entropy))
    return terms


def _in_its_manner(case: HeadCase, per_row: Tensor) -> Tensor:
    return as_view(per_row, per_row.ndim) if case.manner == VIEWS else per_row


def _gradient(leaf: Tensor) -> Any:
    gradient = to_numpy(torch.zeros_like(leaf) if leaf.grad is None else leaf.grad)
    return gradient.reshape(-1, leaf.shape[-1] if leaf.ndim > 1 else 1)


class _Given:
    """One rank's tensors for one call, and what has become of them since."""

    def __init__(self, case: HeadCase, place: Place, scope: Scope, device: str) -> None:
        dtype, order = case.hidden.dtype, case.order.reshape(case.shape)
        # The position that a slice leaves out holds another row, so that reading it shows.
        stored = np.pad(order, ((0, 0), (0, 1))) if case.sliced else order
        rows = case.spread(case.hidden.array)[stored.ravel()]
        weight, bias = case.shard(place.index, len(place.ranks))
        self._guarded = {
            "hidden": Guarded(rows, dtype, device, case.hidden.gap),
            "weight": Guarded(weight.T if case.transposed else weight, dtype, device),
        }
        hidden = self._guarded["hidden"].tensor.view(*stored.shape, case.width)
        own_weight = self._guarded["weight"].tensor
        self.inputs: dict[Input, Tensor] = {
            "hidden": (hidden[:, :-1] if case.sliced else hidden).detach(),
            "weight": (own_weight.T if case.transposed else own_weight).detach(),
        }
        if case.bias is not None:
            self._guarded["bias"] = Guarded(bias[None], dtype, device)
            self.inputs["bias"] = self._guarded["bias"].tensor[0].detach()

        def per_row(items: Any, dtype: torch.dtype) -> Tensor:
            return _in_its_manner(
                case, torch.from_numpy(np.asarray(items)[order]).to(device, dtype)
            )

        self._tokens = per_row(case.tokens, torch.int64)
        temperature: Any = case.temperature
        if isinstance(temperature, tuple):
            temperature = per_row(temperature, torch.float32)
        keywords = {
            "temperature": temperature,
            "bias": self.inputs.get("bias"),
            "real_vocab_size": case.vocab,
            "tp_group": place.tp_group,
        }
        self._keywords = {name: value for name, value in keywords.items() if name in scope.keywords}
        others = {"tokens": self._tokens, "temperature": temperature}
        self._others = {k: (v, v.clone()) for k, v in others.items() if isinstance(v, Tensor)}

    def call(self, target: Target, hidden: Tensor) -> Any:
        return target(hidden, self.inputs["weight"], self._tokens, **self._keywords)

    def call_before_a_step(self, target: Target) -> None:
        """A call on other values in the same tensors, which an optimiser's step then replaces."""
        parameters = [tensor for name, tensor in self.inputs.items() if name != "hidden"]

        def negate() -> None:
            with torch.no_grad():
                for tensor in parameters:
                    tensor.neg_()

        negate()
        try:
            self.call(target, self.inputs["hidden"])
        finally:
            negate()

    def changes(self) -> dict[str, Any]:
        changed = [name for name, (now, was) in self._others.items() if not torch.equal(now, was)]
        strays = []
        for name, guarded in self._guarded.items():
            inside, outside = guarded.changes()
            if inside.any():
                changed.append(name)
            if outside:
                strays.append((name, guarded.tensor.shape[1], outside))
        return {"changed": next(iter(changed), ""), "strays": tuple(strays)}
