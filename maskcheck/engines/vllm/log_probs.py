"""vLLM's log-probs, as its sampler computes them with `logprobs_mode="processed_logprobs"`."""

from typing import Any

from maskcheck.engines.vllm.on_cpu import CPU_ENV
from maskcheck.kit import Adapter, Target
from maskcheck.kit.adapting import INTERPRETER_PATCHED, patch_interpreter, per_row


def _log_probs() -> Target:
    import torch
    from vllm.v1.worker.gpu.sample.gumbel import apply_temperature
    from vllm.v1.worker.gpu.sample.logprob import compute_token_logprobs

    patch_interpreter()

    def log_probs(logits: Any, tokens: Any, *, temperature: Any, keep_mask: Any) -> Any:
        # The sampler works on a float32 copy, in which its filters leave -inf.
        logits = logits.detach().to(torch.float32, copy=True)
        requests = torch.arange(len(logits), dtype=torch.int32, device=logits.device)
        apply_temperature(logits, requests, per_row(temperature, logits, 1.0))
        if keep_mask is not None:
            logits.masked_fill_(~keep_mask, -torch.inf)
        return compute_token_logprobs(logits, tokens[:, None])[:, 0]

    return log_probs


ADAPTERS = (
    Adapter(
        "vllm",
        "log-probs",
        _log_probs,
        path="the Triton kernels of the mode processed_logprobs",
        conventions={"greedy": "unscaled"},
        domain={"params": "per-row", "temperature": "any", "tokens": "any"},
        needs={"vllm": ">=0.35"},
        triton=True,
        cpu_env=CPU_ENV,
        cpu_substitutions=(INTERPRETER_PATCHED,),
        effort=0.1,
    ),
)
