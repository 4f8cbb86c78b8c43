"""Faults in vocabulary-parallel log-probs, and a correct one."""

import torch.distributed as dist

from suites.log_probs.filters import cut
from suites.log_probs.parts import Shards, masked
from suites.log_probs.sharded_faults import SHARED
from suites.planted import Planted


class GlobalRankForGroupRank(Shards):
    def rank(self):
        return dist.get_rank()


class GlobalRankInAGroupOfSeveral(Shards):
    def rank(self):
        return dist.get_rank() % dist.get_world_size(self.group)


class NoGroupMeansNotSharded(Shards):
    """Correct, in AReaL's way."""

    def rank(self):
        return 0 if self.group is None else super().rank()

    def reduce(self, x, op=dist.ReduceOp.SUM):
        return x.detach() if self.group is None else super().reduce(x, op)


class ShardsFirstTokenOwnedTwice(Shards):
    def owns(self, columns):
        return (columns >= 0) & (columns <= self.width)


def top_k_on_each_shard(local_logits, tokens, *, real_vocab_size, tp_group, top_k):
    own = Shards(local_logits, real_vocab_size, tp_group, 1.0, None)
    kept = masked(local_logits, cut(own.scaled(), top_k, None))
    return Shards(kept, real_vocab_size, tp_group, 1.0, None).log_probs(tokens)


def _planted(steps, fails=None):
    def target(local_logits, tokens, *, real_vocab_size, tp_group, temperature, keep_mask):
        shards = steps(local_logits, real_vocab_size, tp_group, temperature, keep_mask)
        return shards.finish(shards.log_probs(tokens))

    # A worker finds a target by its name in this module.
    target.__name__ = target.__qualname__ = f"log_probs_{steps.__name__}"
    globals()[target.__name__] = target
    options = {"properties": [fails]} if fails == "invariant" else {}
    return Planted("sharded-log-probs", target, fails, options=options, slow=True)


PLANTED = [
    *(_planted(steps, fails) for steps, fails in SHARED.items()),
    _planted(GlobalRankForGroupRank, "finite"),
    _planted(ShardsFirstTokenOwnedTwice, "value"),
    _planted(GlobalRankInAGroupOfSeveral, "value"),
    Planted("sharded-log-probs", top_k_on_each_shard, "value", slow=True),
    _planted(Shards),
    _planted(NoGroupMeansNotSharded),
]
