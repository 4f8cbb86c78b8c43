"""`InputBatch`, its logits processors and its `Sampler`, up to 0.29. Requests change rows."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.engines.vllm import requests as shared
from maskcheck.engines.vllm.on_cpu import CPU_ENV, knows_no_platform
from maskcheck.kit import Adapter, Target

if TYPE_CHECKING:
    from torch import Tensor

_BLOCK = 16


class _Runner:
    """The calls of `GPUModelRunner._update_states`: remove, add, condense, reorder, refresh."""

    def __init__(self, vocab_size: int, slots: int, eos_token: int) -> None:
        import torch
        from vllm.v1.sample.logits_processor import BUILTIN_LOGITS_PROCESSORS, LogitsProcessors
        from vllm.v1.sample.sampler import Sampler
        from vllm.v1.worker.gpu_input_batch import InputBatch

        cpu = torch.device("cpu")
        config = SimpleNamespace(scheduler_config=SimpleNamespace(max_num_seqs=slots))
        self.batch = InputBatch(
            max_num_reqs=slots,
            max_model_len=shared.LONGEST,
            max_num_batched_tokens=slots,
            device=cpu,
            vocab_size=vocab_size,
            block_sizes=[_BLOCK],
            kernel_block_sizes=[_BLOCK],
            max_num_blocks_per_req=[shared.LONGEST // _BLOCK],
            logitsprocs=LogitsProcessors(
                one(config, cpu, False) for one in BUILTIN_LOGITS_PROCESSORS
            ),
        )
        self.sampler, self.eos_token = Sampler(), eos_token
        draw = self.sampler.topk_topp_sampler
        draw.forward = draw.forward_native
        self.states: dict[int, Any] = {}

    def admit(self, request: int, prompt: list[int], output: list[int], **keywords: Any) -> None:
        import torch
        from vllm.sampling_params import SamplingType
        from vllm.v1.worker.gpu_input_batch import CachedRequestState

        if request in self.states:  # The runner keeps a preempted request's state and generator.
            return
        params, generator = shared.sampling_params(self.eos_token, **keywords), None
        if params.sampling_type == SamplingType.RANDOM_SEED:
            generator = torch.Generator().manual_seed(params.seed)
        self.states[request] = CachedRequestState(
            str(request), prompt, [], params, generator, ([],), 0, output
        )

    def release(self, request: int) -> None:
        self.batch.remove_request(str(request))

    def step(self, requests: list[int], logits: Tensor) -> Any:
        batch, states = self.batch, [self.states[request] for request in requests]
        for name in sorted(batch.req_id_to_index.keys() - {state.req_id for state in states}):
            batch.remove_request(name)
        for state in states:
            if state.req_id not in batch.req_id_to_index:
                batch.add_request(state)
        batch.condense()
        # Attention back ends reorder the batch by swaps, to put its decodes first.
        for row, state in enumerate(states):
            if (other := batch.req_id_to_index[state.req_id]) != row:
                batch.swap_states(row, other)
        batch.refresh_metadata()

        output = self.sampler(logits, batch.sampling_metadata)
        tokens, log_probs = shared.answer(output, [state.sampling_params for state in states])
        for row, (state, token) in enumerate(zip(states, tokens, strict=True)):
            batch.token_ids_cpu[row, batch.num_tokens_no_spec[row]] = token
            batch.num_tokens_no_spec[row] += 1
            state.output_token_ids.append(token)
        return tokens, log_probs


def _load() -> Target:
    from vllm.utils import torch_utils

    if knows_no_platform():
        torch_utils.PIN_MEMORY = False  # Before the modules that copy it are imported.
    shared.use_sort_path()
    return _Runner


ADAPTERS = (
    Adapter(
        "vllm-input-batch",
        "batch-sampler",
        _load,
        conventions=shared.CONVENTIONS,
        needs={"vllm": "<0.30"},
        devices=("cpu",),
        cpu_env=CPU_ENV | {"TORCHDYNAMO_DISABLE": "1"},
        cpu_substitutions=(shared.SORTING, "the draw is the native one, and torch.compile is off"),
    ),
)
