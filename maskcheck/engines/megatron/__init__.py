"""Megatron-Core's vocabulary-parallel cross entropy, which verl also takes its log-probs from."""

from typing import Any

from maskcheck.kit import Adapter, Engine, Target, lift


def _log_probs() -> Target:
    import torch.distributed as dist

    # Importing the package would take each rank several seconds.
    loss = lift("megatron.core.tensor_parallel.cross_entropy:vocab_parallel_cross_entropy")

    def log_probs(local_logits: Any, tokens: Any, *, tp_group: Any) -> Any:
        loss.__globals__.update(
            get_tensor_model_parallel_group=lambda: tp_group,
            get_tensor_model_parallel_rank=lambda: dist.get_rank(tp_group),
            get_tensor_model_parallel_world_size=lambda: dist.get_world_size(tp_group),
        )
        return -loss(local_logits, tokens)

    return log_probs


ENGINE = Engine(
    package="megatron-core",
    versions=">=0.16,<0.17",
    adapters=(
        Adapter(
            "megatron",
            "sharded-log-probs",
            _log_probs,
            path="vocab_parallel_cross_entropy, which is not the fused one",
            conventions={"greedy": "unscaled"},
            # To save memory it computes in the logits, which it views as one block.
            domain={"shape": "any", "logits": "overwritten", "layout": "contiguous"},
            cpu_substitutions=("tp_group stands for Megatron's global group",),
        ),
    ),
)
