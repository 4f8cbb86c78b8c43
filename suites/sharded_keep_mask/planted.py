"""Planted sharded-keep-mask faults: a gather-and-sort helper, with one step changed in each."""

import ctypes
import math
import os
import signal
import time

import torch
import torch.distributed as dist

from suites.batch.faults import as_if_contiguous
from suites.keep_mask.planted import sort_and_cut, wrapping_rows
from suites.keep_mask.samplers import columns
from suites.planted import Planted


class AllGather:
    """Correct. Calling the class gives the mask."""

    def __new__(
        cls,
        local_logits,
        *,
        real_vocab_size,
        tp_group,
        temperature,
        top_k,
        top_p,
        min_p,
        active_rows,
        chunk_size,
    ):
        self = super().__new__(cls)
        self.group, self.real, self.width = tp_group, real_vocab_size, local_logits.shape[1]
        alone = not dist.is_initialized()
        self.rank = 0 if alone else dist.get_rank(tp_group)
        self.size = 1 if alone else dist.get_world_size(tp_group)
        params = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
        self.validate(len(local_logits), chunk_size, params)
        self.params = columns(local_logits[:, :1].expand(-1, self.real), **params)
        return self.run(local_logits, active_rows, chunk_size)

    def validate(self, rows, chunk_size, params):
        for name, value in params.items():
            if isinstance(value, torch.Tensor) and len(value) not in (1, rows):
                raise ValueError(f"{name} has {len(value)} values for {rows} rows")
        if chunk_size <= 0:
            raise ValueError("chunk_size must be positive")
        if self.real > self.size * self.width:
            raise ValueError("real_vocab_size does not fit the shards")

    def run(self, logits, active, chunk_size):
        out = torch.ones_like(logits, dtype=torch.bool)
        rows = torch.arange(len(logits), device=logits.device)
        rows = rows if active is None else rows[active]
        for start in range(0, len(rows), chunk_size):
            chunk = rows[start : start + chunk_size]
            whole = self.gather(logits[chunk].float())
            keep = torch.zeros_like(whole, dtype=torch.bool)
            self.fill(keep, whole, self.params_of(chunk, start))
            out[chunk] = self.own_columns(keep)
        return out

    def gather(self, shard):
        shards = [torch.empty_like(shard) for _ in range(self.size)]
        if not dist.is_initialized():
            return shard
        dist.all_gather(shards, shard, group=self.group)
        return torch.cat(shards, 1)

    def params_of(self, chunk, start):
        return [column[chunk] for column in self.params]

    def fill(self, keep, whole, params):
        keep[:, : self.real] = sort_and_cut(whole[:, : self.real], *params)

    def own_columns(self, keep):
        return keep[:, self.rank * self.width :][:, : self.width]


class WholeBatchParametersInEachChunk(AllGather):
    """RL-Kernel 464: every chunk reads the batch's parameters from their start."""

    def params_of(self, chunk, start):
        return [column[: len(chunk)] for column in self.params]


class ParametersByActivePosition(AllGather):
    def params_of(self, chunk, start):
        return [column[start : start + len(chunk)] for column in self.params]


class PaddingInTheSoftmax(AllGather):
    def fill(self, keep, whole, params):
        t, k, p, m = params
        whole = whole.nan_to_num(0, 100, -math.inf).clamp(max=1e4)
        k = torch.where(k == self.real, whole.shape[1], k)
        keep[:, : self.real] = sort_and_cut(whole, t, k, p, m)[:, : self.real]


class PaddingKept(AllGather):
    def fill(self, keep, whole, params):
        super().fill(keep.fill_(True), whole, params)


class TopKPerShard(AllGather):
    def fill(self, keep, whole, params):
        t, k, p, m = params
        whole = whole[:, : self.real].clone()
        for shard in whole.split(self.width, 1):
            kth = shard.sort(-1, descending=True).values.gather(1, k.clamp(max=shard.shape[1]) - 1)
            shard[(shard < kth) & (t > 0)] = -math.inf
        super().fill(keep, whole, (t, torch.full_like(k, self.real), p, m))


class EveryRankReturnsTheFirstShard(AllGather):
    def own_columns(self, keep):
        return keep[:, : self.width]


class GlobalRankForGroupRank(AllGather):
    def own_columns(self, keep):
        padded = torch.nn.functional.pad(keep, (0, dist.get_world_size() * self.width))
        return padded[:, dist.get_rank() * self.width :][:, : self.width]


class DefaultGroupForTpGroup(AllGather):
    def gather(self, shard):
        dist.barrier()
        return super().gather(shard)


class PaddingOnlyRankSkipsTheGather(AllGather):
    def gather(self, shard):
        if self.rank * self.width >= self.real:
            return shard.new_zeros(len(shard), self.size * self.width)
        return super().gather(shard)


class RanksSendDifferentDtypes(AllGather):
    def gather(self, shard):
        dist.all_reduce(
            shard.new_zeros(2).to(torch.int32 if self.rank else shard.dtype), group=self.group
        )
        return super().gather(shard)


class StridedAllReduce(AllGather):
    def gather(self, shard):
        dist.all_reduce(shard.new_zeros(len(shard), 2)[:, 0], group=self.group)
        return super().gather(shard)


class TensorOnAnotherDevice(AllGather):
    def gather(self, shard):
        dist.all_reduce(torch.zeros(1, device="cpu" if shard.is_cuda else "meta"), group=self.group)
        return super().gather(shard)


class InactiveRowsAllFalse(AllGather):
    def run(self, logits, active, chunk_size):
        out = super().run(logits, active, chunk_size)
        return out if active is None else out & active[:, None]


class PartialLastChunkSkipped(AllGather):
    def fill(self, keep, whole, params):
        super().fill(keep, whole, params)
        if len(keep) < vars(self).setdefault("full", len(keep)):
            keep.fill_(True)


class LongParametersTrimmed(AllGather):
    def validate(self, rows, chunk_size, params):
        for name, value in params.items():
            params[name] = value[:rows] if isinstance(value, torch.Tensor) else value
        super().validate(rows, chunk_size, params)


class RefusesInItsOwnWords(AllGather):
    def validate(self, rows, chunk_size, params):
        try:
            super().validate(rows, chunk_size, params)
        except ValueError:
            raise ValueError("the sampling arguments do not fit the batch") from None


class PaddingMaskedInPlace(AllGather):
    def run(self, logits, active, chunk_size):
        logits[:, max(0, self.real - self.rank * self.width) :] = -math.inf
        return super().run(logits, active, chunk_size)


class WritesPastTheShard(AllGather):
    def run(self, logits, active, chunk_size):
        logits.as_strided((len(logits), self.width + 1), logits.stride())[-1:, -1] = -math.inf
        return super().run(logits, active, chunk_size)


class ReturnsOnlyActiveRows(AllGather):
    def run(self, logits, active, chunk_size):
        out = super().run(logits, active, chunk_size)
        return out if active is None else out[active]


class TiesDependOnWorldSize(AllGather):
    def fill(self, keep, whole, params):
        if self.size == 1:
            return super().fill(keep, whole, params)
        keep[:, : self.real] = sort_and_cut(whole[:, : self.real].flip(1), *params).flip(1)


class RankOneRaises(AllGather):
    def gather(self, shard):
        if self.rank == 1 and len(shard) > 1:
            self.misbehave()
        return super().gather(shard)

    def misbehave(self):
        raise RuntimeError("planted")


class RankOneDies(RankOneRaises):
    def misbehave(self):
        os.kill(os.getpid(), signal.SIGSEGV)


class RankOneHangs(RankOneRaises):
    def misbehave(self):
        time.sleep(600)


def _wrong_mask(change):
    """A fault in the mask itself, for the properties that this contract shares with keep-mask."""

    def fill(self, keep, whole, params):
        keep[:, : self.real] = change(whole[:, : self.real], *params)

    return fill


class NegInfKept(AllGather):
    fill = _wrong_mask(lambda x, *params: sort_and_cut(x, *params) | x.isinf())


class MinPStrict(AllGather):
    fill = _wrong_mask(lambda x, t, k, p, m: sort_and_cut(x, t, k, p, m * 1.001))


class MinPSquared(AllGather):
    fill = _wrong_mask(lambda x, t, k, p, m: sort_and_cut(x, t, k, p, m * m))


class TopKCappedAtTheShardWidth(AllGather):
    def params_of(self, chunk, start):
        t, k, p, m = super().params_of(chunk, start)
        return t, k.clamp(max=self.width), p, m


class GreedyByTheChunksFirstRow(AllGather):
    def params_of(self, chunk, start):
        t, k, p, m = super().params_of(chunk, start)
        return torch.where((t == 0) & (t[:1] > 0), 1, t), k, p, m


class JointOrderInSmallChunks(AllGather):
    fill = _wrong_mask(lambda x, *params: sort_and_cut(x, *params, renormalise=len(x) == 1))


class TopPOneIsACut(AllGather):
    fill = _wrong_mask(lambda x, t, k, p, m: sort_and_cut(x, t, k, p.clamp(max=1 - 2.0**-24), m))


class MaskedLogits(AllGather):
    def run(self, logits, active, chunk_size):
        return logits.masked_fill(~super().run(logits, active, chunk_size), -math.inf)


class FilledInPlace(AllGather):
    def run(self, logits, active, chunk_size):
        keep = super().run(logits, active, chunk_size)
        logits.masked_fill_(~keep, torch.finfo(logits.dtype).min)


class FilledButForThePadding(AllGather):
    def run(self, logits, active, chunk_size):
        column = self.rank * self.width + torch.arange(self.width, device=logits.device)
        keep = super().run(logits, active, chunk_size) | (column >= self.real)
        return logits.masked_fill(~keep, torch.finfo(logits.dtype).min)


class InactiveLogitsMaskedToo(MaskedLogits):
    def run(self, logits, active, chunk_size):
        masked = super().run(logits, active, chunk_size)
        return masked if active is None else masked.masked_fill(~active[:, None], -math.inf)


class Uint8Sequences(AllGather):
    def __new__(cls, local_logits, *, active_rows, **options):
        batch, sequence, width = local_logits.shape
        active = None if active_rows is None else active_rows.flatten()
        flat = local_logits.flatten(0, 1)
        keep = super().__new__(cls, flat, active_rows=active, **options)
        return keep.to(torch.uint8).reshape(batch, sequence, width)


class RowOffsetInInt32(AllGather):
    def run(self, logits, active, chunk_size):
        return super().run(torch.cat(wrapping_rows(logits, ctypes.c_int32)), active, chunk_size)


class EachRankOffers1024Tokens(AllGather):
    def fill(self, keep, whole, params):
        whole = whole[:, : self.real].clone()
        uses_top_k = params[1] < self.real
        for shard in whole.split(self.width, 1):
            last = shard.topk(min(1024, shard.shape[1])).values[:, -1:]
            shard[(shard < last) & uses_top_k] = -math.inf
        super().fill(keep, whole, params)


class ParametersInARingOf32Chunks(AllGather):
    def run(self, logits, active, chunk_size):
        self.ring, self.chunk_size = {}, chunk_size
        return super().run(logits, active, chunk_size)

    def params_of(self, chunk, start):
        place = start // self.chunk_size % 32
        params = self.ring.setdefault(place, super().params_of(chunk, start))
        return [column[: len(chunk)] for column in params]


class WrongFromRankTwoOn(AllGather):
    def own_columns(self, keep):
        return keep[:, min(self.rank, 1) * self.width :][:, : self.width]


class GlobalRankInAGroupOfSeveral(AllGather):
    """At two ranks, the only subgroup is one rank, for which it takes a right shortcut."""

    def own_columns(self, keep):
        if self.size == 1:
            return keep
        return keep.split(self.width, 1)[dist.get_rank() % self.size]


class ActiveRowsTakenForContiguous(AllGather):
    def run(self, logits, active, chunk_size):
        return super().run(logits, None if active is None else as_if_contiguous(active), chunk_size)


class ParametersCachedByTheLogitsIdentity(AllGather):
    def run(self, logits, active, chunk_size):
        if getattr(type(self), "logits", None) is not logits:
            type(self).logits, type(self).cached = logits, [one.clone() for one in self.params]
        self.params = self.cached
        return super().run(logits, active, chunk_size)


class NoGroupMeansNotSharded(AllGather):
    """Correct, in AReaL's way."""

    def validate(self, rows, chunk_size, params):
        if self.group is None:
            self.rank, self.size = 0, 1
        super().validate(rows, chunk_size, params)

    def gather(self, shard):
        return shard if self.group is None else super().gather(shard)


def _aimed(target, fails, kind=""):
    return Planted("sharded-keep-mask", target, fails, kind, aimed=True)


def _fault(target, fails, kind="", **options):
    return Planted("sharded-keep-mask", target, fails, kind, options=options)


ANOTHER_ROW, SHARDS = "another row's parameter or mask", "shards masked as if whole"
PLANTED = [
    _fault(WholeBatchParametersInEachChunk, "top-p", ANOTHER_ROW),
    _fault(ParametersByActivePosition, "top-p", ANOTHER_ROW),
    _fault(PaddingInTheSoftmax, "top-p", "padding and tail bits"),
    _fault(PaddingKept, "padding", "padding and tail bits"),
    _fault(TopKPerShard, "top-k", SHARDS),
    _fault(TopKCappedAtTheShardWidth, "off", SHARDS),
    _fault(EveryRankReturnsTheFirstShard, "ranking", SHARDS),
    _fault(GlobalRankForGroupRank, "non-empty"),
    _fault(DefaultGroupForTpGroup, "collectives"),
    _fault(PaddingOnlyRankSkipsTheGather, "collectives"),
    _fault(RanksSendDifferentDtypes, "collectives"),
    _fault(StridedAllReduce, "nccl-safe"),
    _fault(TensorOnAnotherDevice, "nccl-safe"),
    _fault(InactiveRowsAllFalse, "inactive-rows"),
    _fault(PartialLastChunkSkipped, "padding"),
    _fault(LongParametersTrimmed, "refuses"),
    _fault(RefusesInItsOwnWords, "refusal-message", properties=["refusal-message"]),
    _fault(PaddingMaskedInPlace, "input-unchanged"),
    _fault(WritesPastTheShard, "memory"),
    _fault(ReturnsOnlyActiveRows, "output"),
    _fault(FilledButForThePadding, "padding"),
    _fault(InactiveLogitsMaskedToo, "inactive-rows"),
    _fault(RankOneRaises, "runs"),
    _fault(NegInfKept, "neg-inf"),
    _fault(MinPStrict, "non-empty"),
    _fault(MinPSquared, "min-p"),
    _fault(GreedyByTheChunksFirstRow, "greedy", 'spellings of "off", mixed batches'),
    _fault(JointOrderInSmallChunks, "combined", "filter order differs between paths"),
    _aimed(WrongFromRankTwoOn, "ranking"),
    _aimed(GlobalRankInAGroupOfSeveral, "ranking"),
    _aimed(ActiveRowsTakenForContiguous, "inactive-rows"),
    _aimed(ParametersCachedByTheLogitsIdentity, "combined"),
    _aimed(RowOffsetInInt32, "ranking", "integer width"),
    _aimed(EachRankOffers1024Tokens, "ranking", SHARDS),
    _aimed(ParametersInARingOf32Chunks, "combined", ANOTHER_ROW),
    _fault(TopPOneIsACut, "top-p-one", properties=["top-p-one"]),
    _fault(TiesDependOnWorldSize, "invariant", "ties", properties=["invariant"]),
    Planted("sharded-keep-mask", AllGather, conventions={"order": "sequential"}),
    Planted("sharded-keep-mask", NoGroupMeansNotSharded),
    Planted("sharded-keep-mask", RefusesInItsOwnWords, options={"world_size": 1}),
]
