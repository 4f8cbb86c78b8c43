"""SGLang's `SamplingParamsPool`, `SamplingBatchInfo`, `SamplingPipeline` and `Sampler`."""

from __future__ import annotations

import functools
import random
import sys
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.engines.sglang.draws import interpreted_hash
from maskcheck.kit import Adapter, Fault, Target, lift
from maskcheck.strategies import BatchSamplerCase, Served

if TYPE_CHECKING:
    from torch import Tensor


class _Unset(SimpleNamespace):
    """Stands for a part of the server. Every setting that is not given is None."""

    def __getattr__(self, name: str) -> None:
        return None


_SETTINGS = _Unset(
    deterministic=_Unset(enable_deterministic_inference=False),
    kernel=_Unset(sampling_backend="pytorch"),
    features=_Unset(),
)


@functools.cache
def _grammar_backend(tokens: tuple[bytes, ...], eos_token: int) -> Any:
    import xgrammar
    from sglang.srt.constrained.xgrammar_backend import XGrammarGrammarBackend

    vocabulary = xgrammar.TokenizerInfo(list(tokens), stop_token_ids=[eos_token])
    tokenizer = SimpleNamespace(init_xgrammar=lambda: (vocabulary, None))
    return XGrammarGrammarBackend(tokenizer, len(tokens), cache_limit_bytes=0)


class _Scheduler:
    """Does the scheduler's part: it hands out slots, admits, launches, and advances grammars."""

    def __init__(
        self, sampler: Any, vocab_size: int, slots: int, eos_token: int, *, tokens: list[bytes]
    ) -> None:
        from sglang.srt.sampling.sampling_params_pool import SamplingParamsPool
        from sglang.srt.sampling.sampling_pipeline import SamplingPipeline

        self.eos_token, self.tokens = eos_token, tokens
        self.pool = SamplingParamsPool(slots + 1, vocab_size, "cpu")
        self.pipeline = SamplingPipeline(sampler(), None)
        self.free = list(range(slots, 0, -1))  # Slot 0 is for padding.
        self.requests: dict[int, Any] = {}

    def admit(
        self,
        request: int,
        prompt: list[int],
        output: list[int],
        *,
        temperature: float = 1.0,
        top_k: int = -1,
        top_p: float = 1.0,
        min_p: float = 0.0,
        seed: int | None = None,
        repetition_penalty: float = 1.0,
        frequency_penalty: float = 0.0,
        presence_penalty: float = 0.0,
        logit_bias: dict[int, float] | None = None,
        min_tokens: int = 0,
        logprobs: int | None = None,
        logprob_token_ids: list[int] | None = None,
        grammar: str | None = None,
    ) -> None:
        from sglang.srt.sampling.logit_bias import LogitBiasEntries
        from sglang.srt.sampling.sampling_params import SamplingParams

        matcher = None
        if grammar is not None:
            matcher = _grammar_backend(tuple(self.tokens), self.eos_token).dispatch_ebnf(grammar)
            for token in output:
                matcher.accept_token(token)
        self.requests[request] = _Unset(
            sampling_params=SamplingParams(
                temperature=temperature,
                top_k=top_k,
                top_p=top_p,
                min_p=min_p,
                sampling_seed=seed,
                repetition_penalty=repetition_penalty,
                frequency_penalty=frequency_penalty,
                presence_penalty=presence_penalty,
                min_new_tokens=min_tokens,
            ),
            # The receiver gives one to each request, for a batch that others make a seeded one.
            filler_seed=random.getrandbits(63),
            origin_input_ids=prompt,
            output_ids=output,
            logit_bias_entries=LogitBiasEntries.parse(logit_bias) if logit_bias else None,
            return_logprob=logprobs is not None or logprob_token_ids is not None,
            top_logprobs_num=logprobs or 0,
            token_ids_logprob=logprob_token_ids,
            grammar=matcher,
            eos_token_ids={self.eos_token},
            tokenizer=_Unset(),
            kv=_Unset(),
        )

    def release(self, request: int) -> None:
        ended = self.requests.pop(request)
        if ended.kv.req_pool_idx is not None:
            self.free.append(ended.kv.req_pool_idx)
            self.pool.release(ended)

    def step(self, requests: list[int], logits: Tensor) -> Any:
        import torch
        from sglang.srt.sampling.sampling_batch_info import SamplingBatchInfo

        batch = [self.requests[request] for request in requests]
        if new := [one for one in batch if one.kv.req_pool_idx is None]:
            for one in new:
                one.kv.req_pool_idx = self.free.pop()
            self.pool.admit(new)
        slots = torch.tensor([one.kv.req_pool_idx for one in batch])
        info = SamplingBatchInfo(logits.shape[1], "cpu")
        info.set_launch_state(batch, self.pool.gather(slots, slots), num_prefill_rows=0)
        lengths = [len(one.origin_input_ids) + len(one.output_ids) for one in batch]
        forward_batch = _Unset(
            sampling_info=info,
            return_logprob=any(one.return_logprob for one in batch),
            top_logprobs_nums=[one.top_logprobs_num for one in batch],
            token_ids_logprobs=[one.token_ids_logprob for one in batch],
            positions=torch.tensor(lengths) - 1,
            forward_mode=_Unset(is_decode=lambda: True),
        )
        output = _Unset(next_token_logits=logits)
        tokens = self.pipeline.sample(output, forward_batch, observer=None, graph_token_ids=None)
        for one, token in zip(batch, tokens.tolist(), strict=True):
            one.output_ids.append(token)
            if one.grammar is not None:
                one.grammar.accept_token(token)
        return tokens, [_log_probs(output, row, one) for row, one in enumerate(batch)]


def _log_probs(output: Any, row: int, request: Any) -> dict[int, float] | None:
    if not request.return_logprob:
        return None
    pairs = [(request.output_ids[-1], output.next_token_logprobs[row])]
    if request.top_logprobs_num:
        ids, values = output.next_token_top_logprobs_idx, output.next_token_top_logprobs_val
        pairs += zip(ids[row], values[row], strict=True)
    if request.token_ids_logprob:
        ids = output.next_token_token_ids_logprobs_idx
        pairs += zip(ids[row], output.next_token_token_ids_logprobs_val[row], strict=True)
    return {int(token): float(value) for token, value in pairs}


def _load() -> Target:
    # The table of models imports torchvision, and dill is for custom processors. Neither is used.
    for unused in ("sglang.srt.arg_groups.model_overrides", "dill"):
        sys.modules.setdefault(unused, ModuleType(unused))
    from sglang.srt import runtime_context

    type(runtime_context._CONTEXT).config_bag = lambda self, name: (
        _SETTINGS if name == "exec" else _Unset()
    )
    from sglang.srt.sampling import sampling_params_pool

    sampling_params_pool.num_watermark_fields = lambda: 0
    replacing = {
        "murmur_hash32": interpreted_hash,
        "get_exec": lambda: _SETTINGS,
        "get_parallel": lambda: _Unset(tp_group=_Unset()),
        "is_dp_attention_enabled": lambda: False,
    }
    sampler: Any = lift("sglang.srt.layers.sampler:Sampler", replacing)
    # Beside a grammar, it would share its tokens with the other ranks. There is only one.
    sampler._sync_token_ids_across_tp = lambda *arguments: None
    return functools.partial(_Scheduler, sampler)


def _a_neighbour_changed_the_route(
    case: BatchSamplerCase, served: Served | None, fault: Fault
) -> bool:
    """The request has no filter, and in that step another has. Greedy is a top_k of 1."""
    if served is None or fault.row is None:
        return False
    draw = list(served.batch.draws())[fault.row]
    step = [one.request for one in served.batch.draws() if one.call == draw.call]

    def truncates(request: int) -> bool:
        own = case.requests[request]
        return own.temperature == 0 or bool(own.top_k or own.top_p or own.min_p)

    return not truncates(draw.request) and any(map(truncates, step))


SYMPTOMS = {"sglang-seeded-route-in-a-step": _a_neighbour_changed_the_route}

ADAPTERS = (
    Adapter(
        "sglang",
        "batch-sampler",
        _load,
        conventions={
            "prompt": "ignored",
            "penalties": "repetition-last",
            "bias": "last",
            "bad-words": "output",  # It has none.
            "temperature": "first",
            "filters": "joint",
            "logprobs": "scaled",
        },
        needs={"xgrammar": ""},
        devices=("cpu",),
        triton=True,
        cpu_env={"TORCHDYNAMO_DISABLE": "1"},
        cpu_substitutions=(
            "the sampler is lifted from sampler.py, with default settings and one rank",
            "the GPU's hash kernel stands in for the CPU extension, and torch.compile is off",
        ),
        effort=0.4,
    ),
)
