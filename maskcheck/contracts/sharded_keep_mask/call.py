"""Calls a vocabulary-parallel target on one rank."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

from maskcheck.cases.logits import Logits
from maskcheck.cases.sharded_keep_mask import ShardedCase, members
from maskcheck.contracts._forms import form_of
from maskcheck.contracts._forms.calling import Returned, call_with_batches
from maskcheck.contracts.keep_mask import answers
from maskcheck.contracts.sharded_keep_mask.shards import Shard
from maskcheck.kit import (
    AUTO,
    NoRoom,
    Scope,
    Target,
    collectives,
    explain,
    origin,
    raise_if_unavailable,
)
from maskcheck.kit.tensors import Guarded, to_numpy


def call(target: Target, case: ShardedCase, scope: Scope, device: str) -> Shard:
    shard = _ask(target, case, scope, device)
    if "invariant" not in scope.properties or case.spoiled:
        return shard
    # The plainest way to put the same rows. If every way equals it, they equal each other.
    group = "first" if "tp_group" in scope.keywords else case.group
    chunk_size = max(1, case.whole.rows)
    plain = dataclasses.replace(case, active_rows=None, chunk_size=chunk_size, group=group)
    return dataclasses.replace(shard, plain=_ask(target, plain, scope, device))


@dataclass(frozen=True)
class _Place:
    group: Any
    ranks: tuple[int, ...]
    rank: int


def _place(case: ShardedCase, scope: Scope) -> _Place:
    if scope.world_size == 1 and not (dist.is_initialized() and dist.get_world_size() == 1):
        return _Place(None, (0,), 0)
    ranks = members(case.group, scope.world_size)
    group = collectives.groups_of(ranks)[0]
    return _Place(None if case.group == "default" else group, ranks, dist.get_rank())


def _keywords(case: ShardedCase, place: _Place, device: str) -> dict[str, Any]:
    whole, active = case.whole, case.active_rows
    params_device = "cpu" if case.params_on_host else device
    keywords = {
        **whole.keywords(params_device),
        "real_vocab_size": whole.logits.width,
        "tp_group": place.group,
        "active_rows": None
        if active is None
        else torch.tensor(active, dtype=torch.bool).to(device),
        "chunk_size": case.chunk_size,
    }
    if case.spoiled == "chunk_size":
        keywords["chunk_size"] = min(0, case.spoiled_by)
    elif case.spoiled == "real_vocab_size":
        keywords["real_vocab_size"] = case.shard_width(len(place.ranks)) * len(place.ranks) + 1
    elif case.spoiled:
        length = whole.rows + case.spoiled_by
        length = length if length > 1 else whole.rows + 2
        value = 1 if case.spoiled == "top_k" else 0.5
        keywords[case.spoiled] = torch.full((length,), value, device=params_device)
    return keywords


def _changed(case: ShardedCase, keywords: dict[str, Any]) -> str:
    active = keywords.get("active_rows")
    if active is not None and tuple(active.tolist()) != case.active_rows:
        return "active_rows"
    return "" if case.spoiled else case.whole.changed(keywords)


def _on_every_rank_or_none(values: Any, whole: Logits, place: _Place, device: str) -> Guarded:
    """This rank's logits. If one rank has no room for its own, no rank may call the target."""
    if not whole.is_far or len(place.ranks) == 1:
        return Guarded(values, whole.dtype, device, whole.gap)
    own_error = None
    try:
        logits = Guarded(values, whole.dtype, device, whole.gap)
    except NoRoom as error:
        own_error = error
    errors: list[NoRoom | None] = [None] * len(place.ranks)
    dist.all_gather_object(errors, own_error, group=collectives.groups_of(place.ranks)[1])
    for some_error in filter(None, errors):
        raise some_error
    return logits


def _ask(target: Target, case: ShardedCase, scope: Scope, device: str) -> Shard:
    place = _place(case, scope)
    if place.rank not in place.ranks:
        return Shard(member=False)
    values = case.shard(place.ranks.index(place.rank), len(place.ranks))
    logits = _on_every_rank_or_none(values, case.whole.logits, place, device)
    keywords = {k: v for k, v in _keywords(case, place, device).items() if k in scope.keywords}
    result: Returned = None
    raised, refusal = "", None
    errors: list[BaseException] = []
    with collectives.in_step(place.ranks, logits.tensor.device) as log:
        try:
            result = call_with_batches(target, [logits.tensor], keywords, scope)
        except (Exception, SystemExit) as error:
            errors.append(error)
            raised = explain(error) + origin(error)
            refusal = str(error) if isinstance(error, ValueError) else None
    # Only now, so that the other ranks are not left waiting for this one.
    for caught in errors:
        raise_if_unavailable(caught, device)
    changed, strays = logits.changes()
    first_column = place.ranks.index(place.rank) * values.shape[1]
    answer = Shard()
    if result is None and form_of(scope, "answer") == "mask":
        result = "None, not a mask"
    if not raised:
        answer = _read(logits.tensor if result is None else result, case, first_column, scope)
    may_change_logits = form_of(scope, "answer") not in (AUTO, "mask")
    return dataclasses.replace(
        answer,
        raised=raised,
        refusal=refusal,
        changed="logits" if changed.any() and not may_change_logits else _changed(case, keywords),
        strays=strays,
        collectives=tuple(log.collectives),
        unsafe=tuple(log.unsafe),
        outsiders=log.outsiders,
        abandoned=log.abandoned,
    )


def _read(result: torch.Tensor | str, case: ShardedCase, first_column: int, scope: Scope) -> Shard:
    if isinstance(result, str):
        return Shard(returned=result)
    values = to_numpy(result)
    form = answers.form_to_read(values, scope)
    active = np.isin(np.arange(len(values)), case.active)
    # What an inactive row holds, even NaN, may come back as it went in.
    judged = values if form == "mask" else np.where(active[:, None], values, values.dtype.type(0))
    if problem := answers.why_unreadable(judged, form):
        return Shard(returned=problem)
    kept = answers.kept_in(values, form, case.whole, first_column)
    return Shard(
        kept=kept,
        values=values if form != "mask" or scope.recognising else None,
        dtype=answers.precision_of(result.dtype),
    )
