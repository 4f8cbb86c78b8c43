"""Calls a vocabulary-parallel target on one rank."""

import dataclasses
from typing import Any

import numpy as np

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.call import Unreadable, call_in_form, on_batches
from maskcheck.contracts.masks.axes import ANSWER, Answers
from maskcheck.contracts.masks.call import reading
from maskcheck.contracts.masks.call.outcome import Shard
from maskcheck.contracts.masks.case import PARAMETERS, ShardedCase
from maskcheck.kit import Scope, Target


@on_batches
def call(target: Target, case: ShardedCase, scope: Scope, device: str) -> Shard:
    shard = _ask(target, case, scope, device)
    if "invariant" not in scope.properties or case.spoiled:
        return shard
    # The plainest way to put the same rows. If every way equals it, they equal each other.
    group = "first" if "tp_group" in scope.keywords else case.group
    plain = case.but(active_rows=None, chunk_size=max(1, case.whole.rows), group=group)
    return dataclasses.replace(shard, plain=_ask(target, plain, scope, device))


def _ask(target: Target, case: ShardedCase, scope: Scope, device: str) -> Shard:
    from maskcheck.ranks.place import Place

    place = Place.of(case.group, scope)
    if place.sits_out:
        return Shard(None, member=False)
    ranks = len(place.ranks)
    logits = place.guard(case.whole.logits, case.shard(place.index, ranks), scope, device)
    arguments = Arguments(
        [logits.tensor],
        like_logits={"active_rows": _active_rows(case, device)},
        parameters=_parameters(case, "cpu" if case.params_on_host else device),
        others={**_sizes(case, ranks), "tp_group": place.tp_group},
        manner=case.whole.manner,
    )
    result, conduct = place.attempt(
        lambda: call_in_form(target, arguments, scope), logits.tensor.device
    )
    logits_changed, strays = logits.changes()

    answers = ANSWER.settled(scope)
    if conduct.raised:
        shard = Shard(None)
    elif isinstance(result, Unreadable):
        shard = Shard(None, result.words)
    elif result is None and answers is Answers.MASK:
        shard = Shard(None, "None, not a mask")
    else:
        first_column = place.index * case.shard_width(ranks)
        shard = _read(logits.rows if result is None else result, case, first_column, scope)
    changed = _changed_keyword(case, arguments)
    if answers in (None, Answers.MASK) and logits_changed.any():
        changed = "logits"
    return dataclasses.replace(shard, conduct=conduct, changed=changed, strays=strays)


def _active_rows(case: ShardedCase, device: str) -> Any:
    import torch

    if case.active_rows is None:
        return None
    return torch.tensor(case.active_rows, dtype=torch.bool).to(device)


def _parameters(case: ShardedCase, device: str) -> dict[str, Any]:
    import torch

    parameters = case.whole.keywords(device)
    if case.spoiled in PARAMETERS:
        length = case.whole.rows + case.spoiled_by
        if length <= 1:  # One value would be valid for any batch.
            length = case.whole.rows + 2
        value = 1 if case.spoiled == "top_k" else 0.5
        parameters[str(case.spoiled)] = torch.full((length,), value, device=device)
    return parameters


def _sizes(case: ShardedCase, ranks: int) -> dict[str, int]:
    sizes = {"real_vocab_size": case.whole.logits.width, "chunk_size": case.chunk_size}
    if case.spoiled == "chunk_size":
        sizes["chunk_size"] = min(0, case.spoiled_by)
    elif case.spoiled == "real_vocab_size":
        sizes["real_vocab_size"] = case.shard_width(ranks) * ranks + 1
    return sizes


def _changed_keyword(case: ShardedCase, arguments: Arguments) -> str:
    active = arguments.like_logits["active_rows"]
    if active is not None and tuple(active.tolist()) != case.active_rows:
        return "active_rows"
    return "" if case.spoiled else reading.changed_parameter(case.whole, arguments.parameters)


def _read(result: Any, case: ShardedCase, first_column: int, scope: Scope) -> Shard:
    from maskcheck.batch.tensors import to_numpy

    judged = values = to_numpy(result)
    form = reading.form_to_read(values, scope)
    if form is not Answers.MASK:  # What an inactive row holds, even NaN, may come back as it was.
        is_active = np.isin(np.arange(len(values)), case.active)
        judged = np.where(is_active[:, None], values, values.dtype.type(0))
    if problem := reading.why_unreadable(judged, form):
        return Shard(None, problem)
    return Shard(
        reading.kept_in(values, form, case.whole, first_column),
        values=values if form is not Answers.MASK or scope.recognising else None,
        dtype=reading.precision_of(result.dtype),
    )
