"""Faults in vocabulary-parallel entropy, and a correct one."""

from suites.log_probs.parts import Shards, finite
from suites.log_probs.sharded_faults import SHARED
from suites.planted import Planted


class MomentOfOneShard(Shards):
    def moment(self, x):
        return (x.exp() * finite(x)).sum(-1)


def _planted(steps, fails=None):
    def target(local_logits, *, real_vocab_size, tp_group, temperature, keep_mask):
        shards = steps(local_logits, real_vocab_size, tp_group, temperature, keep_mask)
        return shards.finish(shards.entropy())

    # A worker finds a target by its name in this module.
    target.__name__ = target.__qualname__ = f"entropy_{steps.__name__}"
    globals()[target.__name__] = target
    options = {"properties": [fails]} if fails == "invariant" else {}
    return Planted("sharded-entropy", target, fails, options=options, slow=True)


PLANTED = [
    *(_planted(steps, fails) for steps, fails in SHARED.items()),
    _planted(MomentOfOneShard, "value"),
    _planted(Shards),
]
