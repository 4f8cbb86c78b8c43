"""Calls a target of log-probs or entropy on one rank, without a gradient and then with one."""

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from numpy.typing import NDArray
from torch import Tensor

from maskcheck.cases.log_probs import Sharding, SoftmaxCase
from maskcheck.cases.sharded_keep_mask import members
from maskcheck.contracts._softmax import causes
from maskcheck.contracts._softmax.answers import Answer, Run, Similar
from maskcheck.contracts._softmax.inputs import plainest
from maskcheck.kit import (
    Scope,
    Target,
    as_target,
    collectives,
    explain,
    origin,
    raise_if_unavailable,
)
from maskcheck.kit.tensors import Guarded, describe, to_numpy


def call(target: Target, case: SoftmaxCase, scope: Scope, device: str) -> Answer:
    def run(case: SoftmaxCase, upstream: NDArray[np.float64] | None = None) -> Run | None:
        return _run(target, case, upstream, scope, device)

    def on_any_rank(holds: object) -> bool:
        return _on_any_rank(bool(holds), case, scope)

    inference, alone = _run(target, case, None, scope, device, may_raise=not case.sharding), None
    if on_any_rank(inference and causes.looks_wrong(case, inference.values)):
        others = [(other, run(other)) for other in causes.similar_cases(case, scope)]
        similar = [
            Similar(other, given.values, given.dtype)
            for other, given in others
            if given and given.values is not None
        ]
        if inference and len(similar) == len(others):
            inference = dataclasses.replace(inference, similar=tuple(similar))
    if case.logits.is_far:  # Autograd might fill the gigabytes between the rows.
        return Answer(inference)
    training = run(case, case.upstream)

    # A target that has a gradient in only some cases differs from the plainest in one of them.
    plain = plainest(scope, case)
    tried = run(plain, plain.upstream)
    has_gradient: bool | None = on_any_rank(tried and tried.gradient is not None)
    if not has_gradient and on_any_rank(training and training.gradient is not None):
        tried = run(plain)  # It may fail on that case for another reason.
        has_gradient = None if on_any_rank(tried and tried.values is None) else False
    # Inference code may refuse logits that require a gradient.
    refuses = not has_gradient and on_any_rank(
        training and training.raised and not training.in_backward
    )
    if "invariant" in scope.properties and case.rows:
        alone = run(_last_row_alone(case, scope), None if refuses else case.upstream[-1:])
    return Answer(inference, None if refuses else training, alone, has_gradient)


def _last_row_alone(case: SoftmaxCase, scope: Scope) -> SoftmaxCase:
    """The plainest way to put a row. If every way equals it, they equal each other."""
    alone = case.with_distinct([int(case.order[-1])])
    sharding = case.sharding
    if sharding and "tp_group" in scope.keywords:
        sharding = Sharding(group="first")
    return alone.but(
        logits=dataclasses.replace(alone.logits, gap=0),
        repeated_to=None,
        sequences=min(case.sequences, 1),
        sliced=False,
        sharding=sharding,
    )


@dataclass(frozen=True)
class _Place:
    ranks: tuple[int, ...] = (0,)
    rank: int = 0
    group: Any = None


def _place(case: SoftmaxCase, scope: Scope) -> _Place:
    in_a_world = dist.is_initialized() and dist.get_world_size() == scope.world_size
    if case.sharding is None or not in_a_world:
        return _Place()
    ranks = members(case.sharding.group, scope.world_size)
    group = collectives.groups_of(ranks)[0]
    return _Place(ranks, dist.get_rank(), None if case.sharding.group == "default" else group)


def _on_any_rank(holds: bool, case: SoftmaxCase, scope: Scope) -> bool:
    """Ranks must take the same branch, also those that sit a case out."""
    if case.sharding is None or scope.world_size == 1:
        return holds
    flag, notes = torch.tensor(int(holds)), collectives.groups_of(tuple(range(scope.world_size)))[1]
    dist.all_reduce(flag, dist.ReduceOp.MAX, group=notes)
    return bool(flag)


class _Arguments:
    """One rank's tensors for one call, and what has become of them since."""

    def __init__(self, case: SoftmaxCase, place: _Place, scope: Scope, device: str) -> None:
        values, mask = case.shard(place.ranks.index(place.rank), len(place.ranks))
        order = case.order.reshape(case.shape)
        # The position that a slice leaves out holds another row, so that reading it shows.
        stored = np.pad(order, ((0, 0), (0, 1))) if case.sliced else order
        self._guarded = Guarded(values[stored.ravel()], case.logits.dtype, device, case.logits.gap)
        logits = self._guarded.tensor.view(*stored.shape, values.shape[1])
        self.logits = (logits[:, :-1] if case.sliced else logits).detach()

        def per_row(items: Any, dtype: torch.dtype) -> Tensor:
            return torch.from_numpy(np.asarray(items)[order]).to(device, dtype)

        named: dict[str, Any] = {
            "temperature": case.temperature,
            "keep_mask": None if case.keep is None else per_row(mask, torch.bool),
            "real_vocab_size": case.logits.width,
            "tp_group": place.group,
        }
        if isinstance(case.temperature, tuple):
            named["temperature"] = per_row(case.temperature, torch.float32)
        self.keywords = {name: value for name, value in named.items() if name in scope.keywords}
        self.tokens = () if case.tokens is None else (per_row(case.tokens, torch.int64),)
        others = {**self.keywords, "tokens": next(iter(self.tokens), None)}
        self._others = {k: (v, v.clone()) for k, v in others.items() if isinstance(v, Tensor)}

    def as_a_models_output(self) -> Tensor:
        """Makes the logits an operation's result, which may be written to. Returns its input."""
        leaf: Tensor = self.logits.clone(memory_format=torch.contiguous_format).requires_grad_()
        self.logits.copy_(leaf)
        return leaf

    def changes(self) -> dict[str, Any]:
        changed, strays = self._guarded.changes()
        names = [name for name, (now, was) in self._others.items() if not torch.equal(now, was)]
        return {"changed": next(iter(names), "logits" if changed.any() else ""), "strays": strays}


def _run(
    target: Target,
    case: SoftmaxCase,
    upstream: NDArray[np.float64] | None,
    scope: Scope,
    device: str,
    may_raise: bool = False,
) -> Run | None:
    place = _place(case, scope)
    if place.rank not in place.ranks:
        return None
    given = _Arguments(case, place, scope, device)
    seen: dict[str, Any] = {}
    caught: BaseException | None = None
    watching: Any = contextlib.nullcontext(collectives.Log())
    if case.sharding:
        watching = collectives.in_step(place.ranks, given.logits.device)
    with watching as log, torch.enable_grad():
        leaf = None if upstream is None else given.as_a_models_output()
        try:
            result = target(given.logits, *given.tokens, **given.keywords)
            seen["returned"] = describe(result)
            if _fits(result, case, given.logits):
                seen["values"] = result.detach().cpu().double().numpy().reshape(-1).copy()
                seen["dtype"] = str(result.dtype).removeprefix("torch.")
                if leaf is not None and result.requires_grad:
                    seen["in_backward"] = True
                    as_target(result).backward(torch.tensor(upstream).to(result).view(case.shape))
        except (Exception, SystemExit) as error:
            if may_raise:
                raise
            seen["raised"], caught = explain(error) + origin(error), error
    if caught is not None:
        raise_if_unavailable(caught, device)
    if leaf is not None and leaf.grad is not None:
        seen["gradient"] = to_numpy(leaf.grad).reshape(case.rows, leaf.shape[-1])
    return Run(
        **seen,
        **given.changes(),
        collectives=tuple(log.collectives),
        unsafe=tuple(log.unsafe),
        outsiders=log.outsiders,
        abandoned=log.abandoned,
    )


def _fits(result: object, case: SoftmaxCase, logits: Tensor) -> bool:
    return (
        isinstance(result, Tensor)
        and result.is_floating_point()
        and (result.shape, result.device) == (case.shape, logits.device)
    )
