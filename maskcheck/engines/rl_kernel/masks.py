"""The masks with which RL-Kernel's trainer replays a rollout's sampling. They run unchanged."""

import functools

from maskcheck.kit import Adapter, CannotCheck, Target, lift

_NEWER_MODULE, _OLDER_MODULE = "rl_engine.ops.sampling.policy", "rl_engine.integrations.sampling"
_CONVENTIONS = {
    "order": "sequential",
    "top-k-ties": "all",
    "top-p-ties": "split",
    "greedy": "unfiltered",
    "temperature": "first",
}


def _load(function: str) -> Target:
    """Lifted, so that a checkout needs none of the package's other requirements."""
    try:
        target: Target = lift(f"{_NEWER_MODULE}:{function}")
    except CannotCheck:
        target = lift(f"{_OLDER_MODULE}:{function}")
    return target


ADAPTERS = tuple(
    Adapter("rl-kernel", contract, functools.partial(_load, function), _CONVENTIONS)
    for contract, function in [
        ("keep-mask", "sampling_keep_mask"),
        ("sharded-keep-mask", "vocab_parallel_sampling_keep_mask"),
    ]
)
