"""SGLang 0.5.12, which verl 0.9 pins. Its sampler was rewritten before 1.0."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.engines.sglang import draws, log_probs, masks
from maskcheck.kit import Adapter, Target, lift
from maskcheck.kit.adapting import per_row, top_k_per_row

if TYPE_CHECKING:
    from torch import Tensor

_SAMPLER = "sglang.srt.layers.sampler"
_ATTACH_LOG_PROBS = f"{_SAMPLER}:Sampler._attach_logprobs_to_output"


def _filter() -> Target:
    filter_and_draw = lift(f"{_SAMPLER}:top_k_top_p_min_p_sampling_from_probs_torch")

    def zero_dropped(probs: Tensor, k: Tensor, p: Tensor, floor: Tensor, uses_floor: bool) -> None:
        # It sorts, zeroes what it drops from the sorted rows, and draws. These are sorted already,
        # and are handed over as the sort's result, so that the zeros land in them.
        ranks = probs.argsort()
        given = SimpleNamespace(
            sort=lambda **_: (probs, ranks), shape=probs.shape, device=probs.device
        )
        filter_and_draw(given, k, p, floor, uses_floor, None, None)

    return masks.keep_mask_of(zero_dropped)


def _bitmask() -> Target:
    def cores() -> int:
        import torch

        cuda = torch.cuda
        return cuda.get_device_properties(0).multi_processor_count if cuda.is_available() else 0

    path = "sglang.srt.constrained.triton_ops.bitmask_ops:apply_token_bitmask_inplace_triton"
    return masks.with_narrow_masks(lift(path, {"get_device_core_count": cores}))


def _forward(draw: Any) -> Any:
    """`Sampler.forward` with default settings, and with `draw` as its `_sample_from_probs`."""
    import torch

    forward = lift(f"{_SAMPLER}:Sampler.forward")
    attach = lift(_ATTACH_LOG_PROBS)
    sampler = SimpleNamespace(
        rl_on_policy_target=None,
        use_log_softmax_logprob=False,
        use_ascend_backend=False,
        _preprocess_logits=lambda logits, info: logits,
        _sample_from_probs=draw,
        _attach_logprobs_to_output=lambda *arguments: attach(None, *arguments),
        _sync_token_ids_across_tp=lambda *_: None,
    )

    def run(logits: Tensor, info: Any, positions: Any, with_log_probs: bool) -> Any:
        # The model's output reaches the sampler as a float32 copy, which it overwrites.
        output = SimpleNamespace(next_token_logits=logits.detach().to(torch.float32, copy=True))
        no_counts, no_ids = [0] * len(logits), [None] * len(logits)
        tokens = forward(sampler, output, info, with_log_probs, no_counts, no_ids, positions)
        return output.next_token_logprobs if with_log_probs else tokens

    return run


def _log_probs() -> Target:
    run = _forward(draw=lambda probs, info, *_: info.tokens_to_draw)

    def of_tokens(logits: Any, tokens: Any, *, temperature: Any) -> Any:
        info = SimpleNamespace(
            is_all_greedy=False,
            need_top_k_sampling=False,
            need_top_p_sampling=False,
            need_min_p_sampling=False,
            temperatures=per_row(temperature, logits, 1.0)[:, None],
            device=logits.device,
            tokens_to_draw=tokens,
        )
        return run(logits, info, None, with_log_probs=True)

    return of_tokens


def _seeded() -> Target:
    replacing = {
        "murmur_hash32": lift("sglang.srt.layers.utils.hash:murmur_hash32"),
        "get_global_server_args": lambda: SimpleNamespace(sampling_backend="pytorch"),
    }
    from_probs = lift(f"{_SAMPLER}:Sampler._sample_from_probs", replacing)
    run = _forward(draw=lambda *arguments: from_probs(None, *arguments))

    # It refuses min-p beside a seed, with a clear message.
    def sample(
        logits: Tensor,
        *,
        temperature: Any,
        top_k: Any,
        top_p: Any,
        seeds: Tensor,
        positions: Tensor,
    ) -> Any:
        # SamplingParams turns a greedy request into top_k 1 at temperature 1.
        scale, p = per_row(temperature, logits, 1.0), per_row(top_p, logits, 1.0)
        k = top_k_per_row(top_k, logits).masked_fill(scale == 0, 1)
        info = SimpleNamespace(
            is_all_greedy=bool((k == 1).all()),
            need_top_k_sampling=bool((k < logits.shape[1]).any()),
            need_top_p_sampling=bool((p < 1).any()),
            need_min_p_sampling=False,
            temperatures=scale.masked_fill(scale == 0, 1)[:, None],
            top_ks=k,
            top_ps=p,
            min_ps=None,
            sampling_seed=seeds.contiguous(),  # As the engine holds them.
        )
        return run(logits, info, positions.contiguous(), with_log_probs=False)

    return sample


def _load_if_old(load: Callable[[], Target]) -> Target:
    lift(_ATTACH_LOG_PROBS)  # A checkout has no version to go by, but 1.0 lacks this method.
    return load()


def _like_the_current(contract: str, load: Callable[[], Target], **changes: Any) -> Adapter:
    """Its conventions and its domain are those of the target `sglang`."""
    current = (*masks.ADAPTERS, *log_probs.ADAPTERS, *draws.ADAPTERS)
    (adapter,) = (one for one in current if (one.contract, one.name) == (contract, "sglang"))
    guarded = functools.partial(_load_if_old, load)
    needs = {"sglang": "==0.5.12.*"}
    return replace(adapter, name="sglang-0.5", load=guarded, needs=needs, **changes)


ADAPTERS = (
    _like_the_current("keep-mask", load=_filter),
    _like_the_current("bitmask-apply", load=_bitmask),
    _like_the_current("log-probs", load=_log_probs),
    _like_the_current(
        "sample",
        load=_seeded,
        cpu_substitutions=("the sampler is lifted from sampler.py, and torch.compile is off",),
    ),
)
