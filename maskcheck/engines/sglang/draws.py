"""SGLang's seeded draw."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from maskcheck.kit import Adapter, Fault, Target, lift
from maskcheck.kit.adapting import per_row, top_k_per_row
from maskcheck.oracle.murmur import HASH_ENDS, murmur_token
from maskcheck.strategies import SampleCase

if TYPE_CHECKING:
    from torch import Tensor


def interpreted_hash(seeds: Tensor, positions: Tensor, columns: Tensor) -> Any:
    import torch
    from sglang.kernels.ops.sampling import murmur_hash

    if seeds.is_cuda:
        return murmur_hash.murmur_hash32(seeds, positions, columns)
    # On a CPU it would call a compiled extension. The GPU's kernel is interpreted instead.
    shape = len(seeds), len(columns)
    words, grid = torch.empty(shape, dtype=torch.uint32), (shape[0], -(-shape[1] // 1024))
    murmur_hash.murmur_hash32_kernel[grid](
        seeds, positions, columns, words, *shape, BLOCK_SIZE=1024
    )
    return words


def _sample_from_probs() -> Any:
    """The sampler's own method, without the server that its file imports."""
    settings = SimpleNamespace(kernel=SimpleNamespace(sampling_backend="pytorch"))
    replacing = {"murmur_hash32": interpreted_hash, "get_exec": lambda: settings}
    return lift("sglang.srt.layers.sampler:Sampler._sample_from_probs", replacing)


def _seeded() -> Target:
    from_probs = _sample_from_probs()

    def sample(
        logits: Tensor,
        *,
        temperature: Any,
        top_k: Any,
        top_p: Any,
        min_p: Any,
        seeds: Tensor,
        positions: Tensor,
    ) -> Any:
        # SamplingParams turns a greedy request into top_k 1 at temperature 1.
        scale = per_row(temperature, logits, 1.0)
        k = top_k_per_row(top_k, logits).masked_fill(scale == 0, 1)
        p, floor = per_row(top_p, logits, 1.0), per_row(min_p, logits, 0.0)
        # These are the steps of `Sampler.forward`, which picks a route for the whole batch.
        if bool((k == 1).all()):
            return logits.argmax(-1)
        truncates = bool(((k < logits.shape[1]) | (p < 1) | (floor > 0)).any())
        batch = SimpleNamespace(
            top_ks=k,
            top_ps=p,
            min_ps=floor,
            sampling_seeds=seeds.contiguous(),  # As the engine holds them.
            sampling_mask_batch_indices=None,
            facts=SimpleNamespace(need_min_p=bool(floor.any()), max_top_k=None),
        )
        probs = (logits.float() / scale.masked_fill(scale == 0, 1)[:, None]).softmax(-1)
        return from_probs(None, probs, batch, positions.contiguous(), not truncates)[0]

    return sample


def _rows_take_different_routes(case: SampleCase, outcome: Any, fault: Fault) -> bool:
    """Alone, some row would be drawn by another of the three routes than the batch takes."""

    def route(row: int) -> str:
        params, alone = case.filters.params(row), case.filters.with_rows([row])
        if params.temperature == 0 or params.top_k == 1:
            return "argmax"
        return "by rank" if any(map(alone.is_on, ("top_k", "top_p", "min_p"))) else "by id"

    return len(set(map(route, range(case.rows)))) > 1


def _a_token_gets_the_largest_hash(case: SampleCase, outcome: Any, fault: Fault) -> bool:
    draws = np.arange(case.draws)
    pairs = zip(case.seeds(draws).tolist(), case.positions(draws).tolist(), strict=True)
    width = case.filters.logits.width
    return any(murmur_token(seed, position, max(HASH_ENDS)) < width for seed, position in pairs)


SYMPTOMS = {
    "sglang-seeded-route": _rows_take_different_routes,
    "sglang-largest-hash": _a_token_gets_the_largest_hash,
}

ADAPTERS = (
    Adapter(
        "sglang",
        "sample",
        _seeded,
        conventions={
            "order": "joint",
            "top-k-ties": "split",
            "top-p-ties": "split",
            "greedy": "argmax",
            "temperature": "first",
        },
        domain={"params": "per-row"},
        triton=True,
        cpu_env={"TORCHDYNAMO_DISABLE": "1"},
        cpu_domain={"power": "none"},
        cpu_substitutions=(
            "the draw is lifted from the installed sampler.py, and torch's softmax comes before it",
            "the GPU's hash kernel stands in for the CPU extension, and torch.compile is off",
        ),
        effort=0.15,
    ),
)
