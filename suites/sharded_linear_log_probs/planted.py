"""Faults in vocabulary-parallel fused heads, and a correct one."""

import torch
import torch.distributed as dist

from suites.linear_log_probs import planted as whole
from suites.linear_log_probs.parts import Fused, Tiled
from suites.planted import Planted


class Sharded(Tiled):
    """Each rank tiles its own real tokens, and the ranks then merge their sums."""

    def __init__(self, hidden, weight, tokens, temperature, bias, real_vocab_size, group):
        self.group, self.padded = group, len(weight)
        start = self.rank() * len(weight)
        real = slice(self.real_tokens(real_vocab_size - start))
        bias = None if bias is None else bias[real]
        super().__init__(hidden, weight[real], tokens, temperature, bias)
        self.ignored, self.tokens = super().is_ignored(), self.tokens - start

    def rank(self):
        return dist.get_rank(self.group)

    def real_tokens(self, left):
        return max(left, 0)

    def is_ignored(self):
        return self.ignored

    def reduced(self, tensor, op=dist.ReduceOp.SUM):
        tensor = tensor.clone()
        dist.all_reduce(tensor, op, self.group)
        return tensor

    def merged_mean(self, weighted):
        return self.reduced(weighted)

    def sums(self):
        own_top, total, weighted, chosen = super().sums()
        top = self.reduced(own_top, dist.ReduceOp.MAX)
        scale = self.rescale(own_top, top)
        total, weighted = self.reduced(total * scale), self.merged_mean(weighted * scale)
        return top, total, weighted, self.reduced(chosen)

    def merged_hidden(self, gradient):
        return self.reduced(gradient)

    def with_padding(self, gradient):
        return torch.cat([gradient, torch.zeros(self.padded - len(gradient), *gradient.shape[1:])])

    def backward(self, *arguments):
        hidden, weight, bias = super().backward(*arguments)
        return self.merged_hidden(hidden), self.with_padding(weight), self.with_padding(bias)


class RaisesOnAShardOfPadding(Sharded):
    def sums(self):
        self.weight.amax(0)
        return super().sums()


class ResultsAsColumns(Sharded):
    def forward(self):
        return [result[..., None] for result in super().forward()]


class WritesPastTheHiddenStates(Sharded):
    def forward(self):
        self.hidden.data.as_strided((1,), (1,), self.hidden.storage_offset() - 1).zero_()
        return super().forward()


class ShiftsTheTokensInPlace(Sharded):
    def __init__(self, hidden, weight, tokens, *others):
        super().__init__(hidden, weight, tokens, *others)
        tokens.copy_(self.tokens.view(tokens.shape))


class OnlyTheOwnerReduces(Sharded):
    def merged_hidden(self, gradient):
        owns_a_token = ((self.tokens >= 0) & (self.tokens < self.padded)).any()
        return self.reduced(gradient) if owns_a_token else gradient


class ReducesATransposedView(Sharded):
    def merged_hidden(self, gradient):
        return self.reduced(gradient.T).T.contiguous()


class GlobalRankForGroupRank(Sharded):
    def rank(self):
        return dist.get_rank()


class PaddingCounts(Sharded):
    def real_tokens(self, left):
        return None


class MeanOfOneShard(Sharded):
    def merged_mean(self, weighted):
        return weighted


class HiddenGradientNotReduced(Sharded):
    def merged_hidden(self, gradient):
        return gradient


class HiddenGradientAveraged(Sharded):
    def merged_hidden(self, gradient):
        return self.reduced(gradient) / dist.get_world_size(self.group)


class WeightGradientReduced(Sharded):
    def with_padding(self, gradient):
        return self.reduced(super().with_padding(gradient))


class PaddingsGradientLeftUnset(Sharded):
    def with_padding(self, gradient):
        padded = super().with_padding(gradient)
        padded[len(gradient) :] = 1e-3
        return padded


class OtherBitsOnEachRank(Sharded):
    def forward(self):
        return [result * (1 + 2**-23 * self.rank()) for result in super().forward()]


def _planted(steps, fails=None):
    # A fault of one rank's tiles is as much a fault on a shard.
    on_a_shard = steps if issubclass(steps, Sharded) else type("OnAShard", (steps, Sharded), {})

    def target(hidden, local_weight, tokens, *, real_vocab_size, tp_group, temperature, bias):
        own = on_a_shard(hidden, local_weight, tokens, temperature, bias, real_vocab_size, tp_group)
        return Fused.apply(hidden, local_weight, bias, own)

    # A worker finds a target by its name in this module.
    target.__name__ = target.__qualname__ = f"head_{steps.__name__}"
    globals()[target.__name__] = target
    return Planted("sharded-linear-log-probs", target, fails, aimed=bool(fails), slow=True)


PLANTED = [
    _planted(PaddingCounts, "value"),
    _planted(RaisesOnAShardOfPadding, "runs"),
    _planted(ResultsAsColumns, "output"),
    _planted(WritesPastTheHiddenStates, "memory"),
    _planted(ShiftsTheTokensInPlace, "input-unchanged"),
    _planted(OnlyTheOwnerReduces, "collectives"),
    _planted(ReducesATransposedView, "nccl-safe"),
    _planted(whole.MaximumStartsAtZero, "finite"),
    _planted(GlobalRankForGroupRank, "finite"),
    _planted(MeanOfOneShard, "entropy"),
    _planted(whole.NeedsBothUpstreams, "backward"),
    _planted(HiddenGradientNotReduced, "hidden-gradient"),
    _planted(HiddenGradientAveraged, "hidden-gradient"),
    _planted(WeightGradientReduced, "weight-gradient"),
    _planted(PaddingsGradientLeftUnset, "weight-gradient"),
    _planted(whole.BiasGradientOfTheLastChunk, "bias-gradient"),
    _planted(OtherBitsOnEachRank, "invariant"),
    _planted(Sharded),
]
