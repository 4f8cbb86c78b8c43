"""Faults that sharded log-probs and sharded entropy can both have."""

import torch
import torch.distributed as dist

from suites.log_probs.parts import Shards, on_the_way_back, scaled, write_past_the_end


class PaddingInTheSoftmax(Shards):
    def scaled(self):
        return scaled(self.logits, self.temperature, self.keep_mask)


class EachRankTakesOffItsOwnMaximum(Shards):
    def shifted(self):
        x = self.scaled()
        return x - x.detach().amax(-1, keepdim=True).nan_to_num(neginf=0)


class MaskedShardGivesNan(Shards):
    """It takes off the shard's own maximum first, which may be -inf."""

    def shifted(self):
        x = self.scaled()
        own = x.detach().amax(-1, keepdim=True)
        return (x - own) + (own - self.reduce(own, dist.ReduceOp.MAX))


class GradientTimesTheWorldSize(Shards):
    """As with torch.distributed.nn, whose all-reduce also sums the gradient."""

    def add(self, x):
        return on_the_way_back(super().add(x), self.reduce)


class NoGradientInASubgroup(Shards):
    def finish(self, result):
        whole_world = dist.get_world_size(self.group) == dist.get_world_size()
        return result if whole_world else result.detach()


class DefaultGroupForTpGroup(Shards):
    def reduce(self, x, op=dist.ReduceOp.SUM):
        self.group = None
        return super().reduce(x, op)


class StridedAllReduce(Shards):
    def reduce(self, x, op=dist.ReduceOp.SUM):
        strided = torch.stack([x.detach()] * 2, -1)[..., 0]
        dist.all_reduce(strided, op, group=self.group)
        return strided


class PaddingMaskedInPlace(Shards):
    def scaled(self):
        self.logits.masked_fill_(self.padding(), -torch.inf)
        return super().scaled()


class WritesPastTheShard(Shards):
    def finish(self, result):
        write_past_the_end(self.logits)
        return result


class OnlyTheFirstRankAnswers(Shards):
    def finish(self, result):
        return None if self.rank() else result


class RankOneRaises(Shards):
    def finish(self, result):
        return [result][self.rank()]


class BitsDependOnTheWorldSize(Shards):
    def finish(self, result):
        return result * (1 + 2.0**-23) if dist.get_world_size(self.group) > 1 else result


class WrongFromRankTwoOn(Shards):
    def add(self, x):
        return super().add(x * (self.rank() < 2))


SHARED = {
    WrongFromRankTwoOn: "value",
    RankOneRaises: "runs",
    PaddingInTheSoftmax: "value",
    EachRankTakesOffItsOwnMaximum: "value",
    MaskedShardGivesNan: "finite",
    GradientTimesTheWorldSize: "gradient",
    NoGradientInASubgroup: "gradient",
    DefaultGroupForTpGroup: "collectives",
    StridedAllReduce: "nccl-safe",
    PaddingMaskedInPlace: "input-unchanged",
    WritesPastTheShard: "memory",
    OnlyTheFirstRankAnswers: "output",
    BitsDependOnTheWorldSize: "invariant",
}
