"""vLLM's logit bias and penalties: its request state and Triton kernels, and its torch function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from maskcheck.engines.vllm.on_cpu import COPYING_BUFFERS, CPU_ENV, use_copying_buffers
from maskcheck.kit import Adapter, Target
from maskcheck.kit.adapting import by_request, per_row

if TYPE_CHECKING:
    from torch import Tensor


def _kernels() -> Target:
    """The first two logits processors of the sampler, in its order."""
    import torch
    from vllm.sampling_params import SamplingParams
    from vllm.v1.worker.gpu.sample.logit_bias import LogitBiasState
    from vllm.v1.worker.gpu.sample.logits_processor import interface
    from vllm.v1.worker.gpu.sample.penalties import PenaltiesState
    from vllm.v1.worker.gpu.states import RequestState

    use_copying_buffers()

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
        (rows, vocab), device = logits.shape, logits.device
        histories = [a + b for a, b in zip(prompt_tokens, output_tokens, strict=True)]
        lengths = torch.tensor([len(history) for history in histories])
        state = RequestState(rows, int(lengths.max()) + 1, rows, 0, vocab, device)
        shared = interface.LogitsProcRequestState.from_request_state(state)
        processors = [LogitBiasState(None, shared), PenaltiesState(None, shared)]

        # Each row is admitted as a request that resumes with the output that it has so far.
        slots = []
        penalties = by_request(rows, repetition_penalty, frequency_penalty, presence_penalty)
        for row, (repetition, frequency, presence) in enumerate(penalties):
            state.add_request(str(row), len(prompt_tokens[row]), histories[row], 0, max_tokens=1)
            slots.append(state.req_id_to_index[str(row)])
            params = SamplingParams(
                repetition_penalty=repetition,
                frequency_penalty=frequency,
                presence_penalty=presence,
                logit_bias=logit_bias[row] or None,
            )
            for processor in processors:
                processor.add_request(slots[row], params)
        for staged in (state, *processors):
            staged.apply_staged_writes()

        mapping = torch.tensor(slots, dtype=torch.int32, device=device)
        context = interface.LogitsContext(
            expanded_idx_mapping=mapping,
            idx_mapping=mapping,
            idx_mapping_np=mapping.cpu().numpy(),
            # With no draft tokens, each row is its request's first, and the ids are not read.
            expanded_local_pos=torch.zeros_like(mapping),
            input_ids=torch.zeros_like(mapping),
            pos=(lengths - 1).to(device),
            seq_lens_upper_bound_np=lengths.numpy(),
        )
        logits = logits.float()
        for processor in processors:
            logits = processor.apply(logits, context)
        return logits

    return penalise


def _torch() -> Target:
    import torch
    from vllm import _custom_ops as ops
    from vllm.model_executor.layers.utils import apply_penalties

    if torch.version.cuda is None and torch.version.hip is None:
        # Whatever device a tensor claims, vLLM's compiled extension cannot load beside this torch.
        ops.apply_repetition_penalties_cuda = ops.apply_repetition_penalties_torch

    def padded(histories: list[list[int]], logits: Tensor) -> Tensor:
        # It takes the vocabulary size as padding.
        longest, vocab = max(map(len, histories)), logits.shape[1]
        rows = [history + [vocab] * (longest - len(history)) for history in histories]
        return torch.tensor(rows, dtype=torch.int64, device=logits.device)

    def penalise(
        logits: Tensor,
        *,
        prompt_tokens: list[list[int]],
        output_tokens: list[list[int]],
        repetition_penalty: Any,
        frequency_penalty: Any,
        presence_penalty: Any,
    ) -> Any:
        return apply_penalties(
            logits.float(),
            padded(prompt_tokens, logits),
            padded(output_tokens, logits),
            presence_penalties=per_row(presence_penalty, logits, 0.0),
            frequency_penalties=per_row(frequency_penalty, logits, 0.0),
            repetition_penalties=per_row(repetition_penalty, logits, 1.0),
        )

    return penalise


_CONVENTIONS = {"prompt": "counted", "order": "repetition-first", "bias": "first"}

ADAPTERS = (
    Adapter(
        "vllm",
        "penalties",
        _kernels,
        conventions=_CONVENTIONS,
        # It refuses a bias of more than 1,024 tokens, with a clear message.
        domain={"rows": "non-empty", "bias-tokens": "few"},
        # It builds the engine's own state, whose arguments change between releases.
        needs={"vllm": ">=0.35"},
        triton=True,
        cpu_env=CPU_ENV,
        cpu_substitutions=(COPYING_BUFFERS,),
        effort=0.1,
    ),
    Adapter(
        "vllm-torch",
        "penalties",
        _torch,
        conventions=_CONVENTIONS,
        domain={"rows": "non-empty"},
        cpu_env=CPU_ENV,
    ),
)
