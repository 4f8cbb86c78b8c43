"""The sampling half of transformers' continuous batching: its processors, and its runner's draw."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.kit import Adapter, Target

if TYPE_CHECKING:
    from torch import Tensor


class _Batcher:
    """As in the engine, one buffer holds each row's arguments, and is written before every step."""

    def __init__(self, vocab_size: int, slots: int, eos_token: int, *, device: str) -> None:
        import torch
        from transformers.generation import logits_process as classic
        from transformers.generation.continuous_batching import cb_logits_processors

        # A request can set only what the generation config turns on. These values change nothing.
        warpers = [
            classic.TemperatureLogitsWarper(1.0),
            classic.TopKLogitsWarper(vocab_size),
            classic.TopPLogitsWarper(1.0),
        ]
        self.processors = cb_logits_processors.ContinuousBatchingLogitsProcessorList(
            classic.LogitsProcessorList(warpers), per_request_processors=True
        )
        self.arguments = torch.zeros(len(warpers), slots, dtype=torch.int32, device=device)
        self.processors.fill_defaults(self.arguments)
        self.output = torch.zeros(2, slots, dtype=torch.int32, device=device)
        self.states: dict[int, Any] = {}

    def admit(
        self,
        request: int,
        prompt: list[int],
        output: list[int],
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        logprobs: int | None = None,
    ) -> None:
        from transformers.generation.continuous_batching.requests import RequestState

        if temperature == 0:  # Greedy is a setting of the whole engine. A request has only top_k.
            temperature, top_k = None, 1
        given = {"temperature": temperature, "top_k": top_k, "top_p": top_p}
        keywords = {name: value for name, value in given.items() if value is not None}
        self.processors.check_kwargs(keywords)
        self.states[request] = RequestState(
            str(request), prompt + output, logit_processor_kwargs=keywords
        )

    def release(self, request: int) -> None:
        del self.states[request]

    def step(self, requests: list[int], logits: Tensor) -> Any:
        import torch
        from transformers.generation.continuous_batching.model_runner import ModelRunner
        from transformers.generation.continuous_batching.requests import FutureRequestState

        count = len(requests)
        batch = [FutureRequestState(self.states[request], True, {}, 1) for request in requests]
        self.processors.prepare_tensor_args(batch, self.arguments)
        scores = self.processors(None, logits, self.arguments[:, :count])
        runner = SimpleNamespace(do_sample=True, return_logprobs=True)
        ModelRunner._sample(runner, scores[None], self.output)
        tokens = self.output[0, :count].tolist()
        log_probs = self.output[1, :count].view(torch.float32).tolist()
        return tokens, [{token: value} for token, value in zip(tokens, log_probs, strict=True)]


def _load() -> Target:
    return _Batcher


ADAPTERS = (
    Adapter(
        "transformers",
        "batch-sampler",
        _load,
        conventions={
            # It has no penalties, bias or bad words for a request.
            "prompt": "counted",
            "penalties": "repetition-first",
            "bias": "first",
            "bad-words": "history",
            "temperature": "first",
            "filters": "sequential",
            "logprobs": "filtered",
        },
        domain={"top-logprobs": "none"},
        needs={"transformers": ">=5.27"},
    ),
)
