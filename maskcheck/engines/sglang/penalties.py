"""SGLang's penalty pool and logit bias store, in the order of its sampling pipeline."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.kit import Adapter, Target
from maskcheck.kit.adapting import by_request

if TYPE_CHECKING:
    from torch import Tensor


def _load() -> Target:
    import torch
    from sglang.srt.sampling.logit_bias import LogitBiasEntries, LogitBiasStore
    from sglang.srt.sampling.penalties import PenaltyRows, PenaltyStatePool
    from sglang.srt.sampling.sampling_params import SamplingParams

    def apply_penalties(logits: Tensor, params: list[Any], outputs: list[list[int]]) -> None:
        # Tokens are counted in two ways: replayed at admission, and committed after each step.
        # Each row's last token takes the second.
        requests = [
            SimpleNamespace(sampling_params=one, output_ids=output[:-1], penalty_index=None)
            for one, output in zip(params, outputs, strict=True)
        ]
        pool = PenaltyStatePool(logits.shape[1], logits.device)
        pool.alloc(requests)
        pool.reset_history(requests)
        slots = torch.tensor([-1 if r.penalty_index is None else r.penalty_index for r in requests])
        penalised = PenaltyRows.build(pool, slots.to(logits.device), slots.numpy())
        if penalised is not None:
            last = [output[-1] if output else -1 for output in outputs]
            sampled = torch.tensor(last, device=logits.device)
            penalised.commit(sampled.clamp(min=0), accept_mask=sampled >= 0)
            penalised.apply(logits)

    def apply_bias(logits: Tensor, biases: list[dict[int, float]]) -> None:
        slots = torch.arange(len(logits)).numpy()
        store = LogitBiasStore(len(logits), logits.device)
        store.write(slots.tolist(), [LogitBiasEntries.parse(b) if b else None for b in biases])
        offsets, counts = (
            torch.tensor(on_host, dtype=torch.int32, device=logits.device)
            for on_host in (store.offsets_host, store.counts_host)
        )
        entries = store.gather(slots, offsets, counts)
        if entries is not None:
            entries.apply(logits, rows_per_request=1)

    def penalise(
        logits: Tensor,
        *,
        prompt_tokens: list[list[int]],
        output_tokens: list[list[int]],
        repetition_penalty: Any,
        frequency_penalty: Any,
        presence_penalty: Any,
        logit_bias: list[dict[int, float]],
    ) -> Tensor:
        logits = logits.float()  # As SGLang's logits processor hands them over.
        params = [
            SamplingParams(repetition_penalty=r, frequency_penalty=f, presence_penalty=p)
            for r, f, p in by_request(
                len(logits), repetition_penalty, frequency_penalty, presence_penalty
            )
        ]
        apply_penalties(logits, params, output_tokens)
        apply_bias(logits, logit_bias)
        return logits

    return penalise


ADAPTERS = (
    Adapter(
        "sglang",
        "penalties",
        _load,
        conventions={"prompt": "ignored", "order": "repetition-last", "bias": "last"},
        domain={"rows": "non-empty"},
        cpu_env={"TORCHDYNAMO_DISABLE": "1"},
        cpu_substitutions=("repetition runs eagerly, not through torch.compile",),
    ),
)
