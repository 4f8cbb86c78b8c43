"""Drives TensorRT-LLM's CapturableGuidedDecoder with the guided-decoder contract's calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import torch

from maskcheck.engines.tensorrt_llm.host import PROMPT_END

Batch = Mapping[int, Sequence[int]]


@dataclass
class _Request:
    """The parts of an LlmRequest that the decoder reads."""

    py_seq_slot: int
    py_guided_decoding_params: str | None
    is_context_init_state: bool = True
    last_token: int = PROMPT_END
    py_draft_tokens: list[int] = field(default_factory=list)
    failure: str | None = None

    is_last_context_chunk = True
    llm_request_type = py_batch_idx = py_end_id = py_stop_words_list = None
    py_decoding_iter = py_num_accepted_draft_tokens = 0

    @property
    def py_request_id(self) -> int:
        return self.py_seq_slot

    @property
    def is_generation_in_progress_state(self) -> bool:
        return not self.is_context_init_state

    def get_last_tokens(self, beam: int) -> int:
        return self.last_token


class Executor:
    def __init__(
        self,
        decoder_class: Any,
        tokens: list[bytes],
        stop_tokens: list[int],
        vocab_size: int,
        slots: int,
        max_draft: int,
    ) -> None:
        config = SimpleNamespace(
            backend="xgrammar", encoded_vocab=tokens, stop_token_ids=stop_tokens
        )
        self._decoder = decoder_class(config, slots, vocab_size, max_draft)
        self._vocab_size = vocab_size
        self._requests: dict[int, _Request] = {}

    def admit(self, slot: int, grammar: str | None) -> None:
        """The context step, in which the decoder builds the matcher."""
        request = self._requests[slot] = _Request(slot, grammar)
        self._execute([request], torch.zeros(1, self._vocab_size), draft_length=0)
        request.is_context_init_state = False

    def release(self, slot: int) -> None:
        del self._requests[slot]

    def mask(self, logits: torch.Tensor, batch: Batch) -> dict[int, str]:
        for slot, drafts in batch.items():
            self._requests[slot].py_draft_tokens = list(drafts)
        # The decoder gives every request the same number of rows.
        longest = max(map(len, batch.values()))
        rows = [
            index * (longest + 1) + position
            for index, drafts in enumerate(batch.values())
            for position in range(len(drafts) + 1)
        ]
        padded = logits.new_zeros(len(batch) * (longest + 1), self._vocab_size)
        padded[rows] = logits
        self._execute([self._requests[slot] for slot in batch], padded, longest)
        logits.copy_(padded[rows])
        return self._failures(batch)

    def commit(self, batch: Batch) -> dict[int, str]:
        counts = torch.tensor([len(tokens) for tokens in batch.values()], dtype=torch.int32)
        self._decoder.rollback_rejected_batch(counts)
        for slot, tokens in batch.items():
            self._requests[slot].last_token = tokens[-1]
        return self._failures(batch)

    def _execute(self, requests: list[_Request], logits: torch.Tensor, draft_length: int) -> None:
        contexts = sum(request.is_context_init_state for request in requests)
        scheduled = SimpleNamespace(
            all_requests=lambda: requests,
            num_context_requests=contexts,
            num_generation_requests=len(requests) - contexts,
        )
        self._decoder.add_batch(scheduled, runtime_draft_len=draft_length)
        for slot, reason in self._decoder.execute(logits):
            self._requests[slot].failure = self._requests[slot].failure or reason

    def _failures(self, batch: Batch) -> dict[int, str]:
        return {slot: reason for slot in batch if (reason := self._requests[slot].failure)}
