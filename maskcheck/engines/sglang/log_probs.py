"""SGLang's log-probs: those of its sampler in each mode, and those of a prompt's tokens."""

import functools
from types import SimpleNamespace
from typing import Any

from maskcheck.kit import Adapter, Fault, Target, lift
from maskcheck.kit.adapting import per_row
from maskcheck.strategies import Expected

_PROCESSOR = "sglang.srt.layers.logprob_processor"
_SMALLEST_NORMAL_LOG = -87.3
"""Below e to this power, a float32 loses digits, and from e**-104 it is 0."""


def _sampler(deterministic: bool = False, on_policy: bool = False) -> Target:
    """`Sampler.forward`, on a sampler whose draw gives the tokens that are asked for."""
    import torch

    forward = lift("sglang.srt.layers.sampler:Sampler.forward")
    processor = lift(f"{_PROCESSOR}:OutputLogprobProcessor")()

    def log_probs(logits: Any, tokens: Any, *, temperature: Any) -> Any:
        sampler = SimpleNamespace(
            rl_on_policy_target="fsdp" if on_policy else None,
            use_log_softmax_logprob=on_policy,
            enable_deterministic=deterministic or on_policy,
            use_ascend_backend=False,
            output_logprob_processor=processor,
            _sample_from_probs=lambda *_: (tokens, None),
            _sample_from_logprobs=lambda *_: tokens,
            _sync_token_ids_across_tp=lambda *_: None,
        )
        info = SimpleNamespace(
            facts=SimpleNamespace(all_greedy=False, truncates=False),
            temperatures=per_row(temperature, logits, 1.0)[:, None],
            sampling_mask_batch_indices=None,
            sampling_support_logprobs_capture_indices=None,
        )
        # The model's output reaches the sampler as a float32 copy, which it overwrites.
        output = SimpleNamespace(next_token_logits=logits.detach().to(torch.float32, copy=True))
        forward(sampler, output, info, True, [0] * len(tokens), [None] * len(tokens), None)
        return output.next_token_logprobs

    return log_probs


def _prompt() -> Target:
    normalizer = lift(f"{_PROCESSOR}:compute_row_log_normalizer")

    def log_probs(logits: Any, tokens: Any) -> Any:
        top, log_sum = normalizer(logits.detach())
        return logits.detach().gather(1, tokens[:, None])[:, 0].float() - top - log_sum

    return log_probs


def _probability_underflows(case: Any, answers: Any, fault: Fault) -> bool:
    exact, _ = Expected(case).values("float32")
    return fault.row is not None and bool(exact[fault.row] < _SMALLEST_NORMAL_LOG)


SYMPTOMS = {"sglang-log-of-a-probability": _probability_underflows}

_sglang = functools.partial(
    Adapter,
    contract="log-probs",
    conventions={"greedy": "unscaled"},
    domain={"params": "per-row"},
)

ADAPTERS = (
    _sglang("sglang", load=_sampler, path="Sampler.forward, by default"),
    _sglang(
        "sglang-deterministic",
        load=functools.partial(_sampler, deterministic=True),
        path="Sampler.forward in deterministic mode",
    ),
    _sglang(
        "sglang-on-policy",
        load=functools.partial(_sampler, on_policy=True),
        path="Sampler.forward with rl_on_policy_target",
        # It works in bfloat16 on purpose, to match a trainer that does.
        domain={"params": "per-row", "dtype": "bfloat16", "precision": "input"},
    ),
    _sglang("sglang-prompt", load=_prompt, path="the log-probs of a prompt's tokens"),
)
