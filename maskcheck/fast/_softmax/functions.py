"""The forward and backward passes. What is computed once for each row is in float64."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.autograd.function import once_differentiable

from maskcheck.fast._backends import kernels
from maskcheck.fast._softmax import Passes, eager
from maskcheck.fast._softmax.arguments import IGNORED_LABEL, Batch

_LN2 = math.log(2)
_MOST_BITS = 50
"""The back ends round a weight to an integer within the 52 bits of a float64's fraction."""


def apply(function: Any, logits: Tensor, keep_mask: Tensor | None, *rest: Any) -> Tensor:
    keep = None if keep_mask is None else keep_mask.expand(logits.shape)
    result: Tensor = function.apply(logits, keep, *rest)
    return result


def _passes(batch: Batch) -> Passes:
    return eager if batch.backend == "torch" else kernels(f"_{batch.backend}.softmax")


def _merges_from(tensor: Tensor, first: int) -> bool:
    """Whether the leading dimensions from `first` on can be viewed as one."""
    dimensions = zip(tensor.shape[first:-1], tensor.stride()[first:-1], strict=True)
    long = [(size, stride) for size, stride in dimensions if size > 1]
    return all(outer == size * inner for (_, outer), (size, inner) in itertools.pairwise(long))


def _blocks(
    logits: Tensor, keep: Tensor | None, batch: Batch
) -> Iterator[tuple[slice, Tensor, Tensor | None]]:
    """Runs of rows, with their real columns as 2-D views.

    Trainers pass `logits[:, :-1]`, which `reshape` would copy whole. It has a block per sequence.
    """
    if not logits.numel() or not batch.real_columns:
        return
    tensors = [logits] if keep is None else [logits, keep]
    split = next(d for d in range(logits.dim()) if all(_merges_from(t, d) for t in tensors))
    height = logits.shape[split:-1].numel()
    for number, index in enumerate(itertools.product(*map(range, logits.shape[:split]))):
        views = [t.detach()[index].view(height, -1)[:, : batch.real_columns] for t in tensors]
        rows = slice(number * height, (number + 1) * height)
        yield rows, views[0], None if keep is None else views[1]


def _slope(batch: Batch) -> Tensor:
    return (batch.temperature * _LN2).reciprocal().float()


def _local_top(logits: Tensor, keep: Tensor | None, batch: Batch) -> Tensor:
    top = torch.full_like(batch.temperature, -math.inf, dtype=torch.float32)
    for rows, block, kept in _blocks(logits, keep, batch):
        _passes(batch).find_top(block, kept, top[rows])
    return top


def _highest(values: Tensor, batch: Batch) -> Tensor:
    if batch.ranks.size > 1 and values.numel():
        dist.all_reduce(values, dist.ReduceOp.MAX, group=batch.ranks.group)
    # Either zero may win a maximum. Adding 0 makes it the positive one.
    return values + 0.0


def _sums(logits: Tensor, keep: Tensor | None, batch: Batch, top: Tensor, count: int) -> Tensor:
    """The first `count` of `Passes.add_up`'s sums, over all the ranks, as `[count, rows]`."""
    bits = min(_MOST_BITS, 62 - batch.vocab.bit_length())
    sums, slope = top.new_zeros((len(top), count), dtype=torch.int64), _slope(batch)
    for rows, block, kept in _blocks(logits, keep, batch):
        _passes(batch).add_up(block, kept, top[rows], slope[rows], bits, sums[rows])
    if len(sums):
        batch.ranks.add(sums)
    # A NaN or +inf among the kept logits means that the model has diverged, which must show.
    return (sums.T.contiguous().double() * 2.0**-bits).masked_fill_(top == math.inf, math.nan)


def _gradient(
    logits: Tensor,
    keep: Tensor | None,
    batch: Batch,
    top: Tensor,
    factor: Tensor,
    shift: Tensor | None = None,
) -> Tensor:
    gradient = logits.new_empty(logits.shape)
    flat, real = gradient.view(-1, logits.shape[-1]), batch.real_columns
    flat[:, real:] = 0
    slope, factor = _slope(batch), factor.float()
    for rows, block, kept in _blocks(logits, keep, batch):
        per_row = (top[rows], slope[rows], factor[rows], None if shift is None else shift[rows])
        _passes(batch).write_gradient(block, kept, *per_row, flat[rows, :real])
    return gradient


def _own_tokens(
    logits: Tensor, keep: Tensor | None, batch: Batch, tokens: Tensor
) -> tuple[Tensor, Tensor]:
    """Each token's column, and its logit: -inf if masked or on another rank."""
    columns = tokens - batch.first_token
    here = (columns >= 0) & (columns < batch.real_columns)
    columns = torch.where(here, columns, 0).view(*logits.shape[:-1], 1)
    if keep is not None:
        here &= keep.gather(-1, columns).reshape(-1)
    chosen = logits.gather(-1, columns).reshape(-1).float()
    return columns.view(-1), torch.where(here, chosen, -math.inf)


def _as_result(values: Tensor, logits: Tensor) -> Tensor:
    """Autograd forbids writing in place to a function's result if that is a view."""
    return values.view(logits.shape[:-1]).float()


class TokenLogProbs(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, keep: Tensor | None, batch: Batch, tokens: Tensor
    ) -> Tensor:
        columns, own = _own_tokens(logits, keep, batch, tokens)
        # Only one rank has a row's token, so the maximum also hands its logit to the others.
        top, chosen = _highest(torch.stack([_local_top(logits, keep, batch), own]), batch)
        (total,) = _sums(logits, keep, batch, top, 1)
        result = (chosen.double() - top.double()) / batch.temperature - total.log()
        result.masked_fill_(top == -math.inf, -math.inf)
        ignored = tokens == IGNORED_LABEL
        result.masked_fill_(ignored, 0.0)
        ctx.batch = batch
        ctx.save_for_backward(logits, keep, top, total, result, ignored, columns, own > -math.inf)
        return _as_result(result, logits)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None]:
        logits, keep, top, total, result, ignored, columns, owned = ctx.saved_tensors
        scale = upstream.reshape(-1).double() / ctx.batch.temperature
        factor = (-scale / total).masked_fill_(ignored | (top == -math.inf), 0.0)
        gradient = _gradient(logits, keep, ctx.batch, top, factor)
        # 1 - p, from expm1, keeps its digits when the token is nearly certain.
        at_token = (-scale * result.expm1()).float().to(logits.dtype)
        # On a CPU, scatter_ would make a float32 copy of the whole gradient.
        flat = gradient.view(-1, logits.shape[-1])
        places = (torch.arange(len(flat), device=flat.device), columns)
        flat[places] = torch.where(owned, at_token, flat[places])
        return gradient, None, None, None


class Entropy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, keep: Tensor | None, batch: Batch) -> Tensor:
        top = _highest(_local_top(logits, keep, batch), batch)
        total, moment = _sums(logits, keep, batch, top, 2)
        # The top token weighs 1, so this changes only a row that keeps nothing.
        total = total.clamp(min=1.0)
        depth = moment / total  # How far the mean power lies below the top token's.
        ctx.batch = batch
        ctx.save_for_backward(logits, keep, top, total, depth.float())
        return _as_result(total.log() + depth * _LN2, logits)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        logits, keep, top, total, depth = ctx.saved_tensors
        # log p + H is (power + depth) * ln 2.
        factor = upstream.reshape(-1).double() * -_LN2 / (ctx.batch.temperature * total)
        return _gradient(logits, keep, ctx.batch, top, factor, depth), None, None
