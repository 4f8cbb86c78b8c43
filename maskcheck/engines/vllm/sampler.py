"""vLLM's `RequestState` and `Sampler`, called in its model runner's order. Slots never move."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.engines.vllm import requests as shared
from maskcheck.engines.vllm.on_cpu import COPYING_BUFFERS, CPU_ENV, use_copying_buffers
from maskcheck.kit import Adapter, Target

if TYPE_CHECKING:
    import torch
    from torch import Tensor


class Runner:
    def __init__(self, vocab_size: int, slots: int, eos_token: int, *, device: str) -> None:
        import torch
        from vllm.v1.worker.gpu.sample.sampler import Sampler
        from vllm.v1.worker.gpu.states import RequestState

        self.eos_token, where = eos_token, torch.device(device)
        self.state = RequestState(slots, shared.LONGEST, slots, 0, vocab_size, where)
        config = SimpleNamespace(reasoning_config=None, speculative_config=None)
        self.sampler = Sampler(config, slots, vocab_size, where, self.state)
        self.params: dict[int, Any] = {}
        self.arriving: dict[int, tuple[list[int], list[int]]] = {}

    def admit(self, request: int, prompt: list[int], output: list[int], **keywords: Any) -> None:
        self.params[request] = shared.sampling_params(self.eos_token, **keywords)
        self.arriving[request] = prompt, output

    def release(self, request: int) -> None:
        if self.arriving.pop(request, None) is None:
            self.state.remove_request(str(request))

    def _add(self, requests: list[int]) -> None:
        """The runner first hears of a request in the step that schedules it."""
        for request in requests:
            prompt, output = self.arriving.pop(request)
            self.state.add_request(str(request), len(prompt), prompt + output, 0, shared.LONGEST)
            self.sampler.add_request(self.state.req_id_to_index[str(request)], self.params[request])
        self.state.apply_staged_writes()
        self.sampler.apply_staged_writes()

    def step(self, requests: list[int], logits: Tensor) -> Any:
        output = self.sample(self.batch_of(requests, logits.device), logits)
        return shared.answer(output, [self.params[request] for request in requests])

    def batch_of(self, requests: list[int], device: torch.device) -> SimpleNamespace:
        import torch

        if new := [request for request in requests if request in self.arriving]:
            self._add(new)
        state, count = self.state, len(requests)
        slots = [state.req_id_to_index[str(request)] for request in requests]
        mapping = torch.tensor(slots, dtype=torch.int32, device=device)
        lengths = state.total_len.gpu[mapping]
        # With no drafts, each request has one row of logits.
        starts = torch.arange(count + 1, dtype=torch.int32, device=device)
        return SimpleNamespace(
            num_reqs=count,
            idx_mapping=mapping,
            idx_mapping_np=mapping.cpu().numpy(),
            expanded_idx_mapping=mapping,
            expanded_local_pos=torch.zeros_like(mapping),
            cu_num_logits=starts,
            cu_num_logits_np=starts.cpu().numpy(),
            logits_indices=starts[:-1].long(),
            positions=lengths.long() - 1,
            input_ids=state.all_token_ids.gpu[mapping, lengths - 1],
            seq_lens=lengths,
            seq_lens_cpu_upper_bound=lengths.cpu(),
        )

    def sample(self, batch: SimpleNamespace, logits: Tensor) -> Any:
        """The part of a step that runs on the device, which the benchmarks time."""
        from vllm.v1.worker.gpu.input_batch import post_update

        state, output = self.state, self.sampler(logits, batch)
        post_update(
            batch.idx_mapping,
            state.num_computed_tokens.gpu,
            state.last_sampled_tokens,
            self.sampler.penalties_state.output_bin_counts,
            output.sampled_token_ids,
            output.num_sampled,
            output.num_rejected,
            None,
            state.all_token_ids.gpu,
            state.total_len.gpu,
        )
        return output


def _load() -> Target:
    use_copying_buffers()
    shared.use_sort_path()
    return Runner


ADAPTERS = (
    Adapter(
        "vllm",
        "batch-sampler",
        _load,
        conventions=shared.CONVENTIONS,
        needs={"vllm": ">=0.35"},
        devices=("cpu",),
        triton=True,
        cpu_env=CPU_ENV | {"TORCHDYNAMO_DISABLE": "1"},
        cpu_substitutions=(COPYING_BUFFERS, shared.SORTING),
        effort=0.1,
        nightly_only="each step runs a dozen kernels in Triton's interpreter",
    ),
)
