"""What TensorRT-LLM's guided_decoder.py takes from CUDA and from its bindings, on the host."""

import contextlib
import logging
import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
import xgrammar

PROMPT_END = -2
"""Stands for the token that the context step sampled. A schedule starts just after it."""


class _Stream:
    """A stream or an event. All work is done by the time its call returns."""

    def record(self, *_: object) -> None:
        pass

    wait_event = synchronize = record


def _logits_bitmask(
    logits: torch.Tensor, bitmask: torch.Tensor, token_mask: torch.Tensor, d2t: None
) -> None:
    tokens = torch.arange(logits.shape[1])
    forbidden = (bitmask[:, tokens // 32] >> tokens % 32) & 1 == 0
    logits.masked_fill_(forbidden & token_mask.bool()[:, None], -math.inf)


class _HostTorch:
    """torch, as that one file sees it."""

    cuda = SimpleNamespace(
        Stream=_Stream,
        Event=_Stream,
        current_stream=_Stream,
        stream=contextlib.nullcontext,
        is_current_stream_capturing=lambda: False,
    )
    ops = SimpleNamespace(trtllm=SimpleNamespace(logits_bitmask=_logits_bitmask))
    compiler = SimpleNamespace(set_stance=lambda stance: None)

    def empty(self, *size: int, dtype: torch.dtype, **placement: object) -> torch.Tensor:
        return torch.zeros(size, dtype=dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)


class _Matcher:
    """An xgrammar matcher whose grammar comes after `PROMPT_END`."""

    def __init__(self, matcher: Any) -> None:
        self._matcher = matcher
        self._accepted = 0
        """The tokens so far, with `PROMPT_END`."""

    def accept_token(self, token: int) -> bool:
        accepted = self._matcher.accept_token(token) if self._accepted else token == PROMPT_END
        self._accepted += accepted
        return bool(accepted)

    def rollback(self, count: int) -> None:
        takes_back_prompt_end = 0 < self._accepted == count
        self._matcher.rollback(count - takes_back_prompt_end)
        self._accepted -= count

    def fill_next_token_bitmask(self, bitmask: torch.Tensor, row: int) -> None:
        if self._accepted:
            self._matcher.fill_next_token_bitmask(bitmask, row)
        else:
            bitmask[row] = -1

    def is_terminated(self) -> bool:
        return bool(self._matcher.is_terminated())


class _MatcherFactory:
    def __init__(self, config: Any, vocab_size: int, max_num_draft_tokens: int) -> None:
        info = xgrammar.TokenizerInfo(
            config.encoded_vocab, vocab_size=vocab_size, stop_token_ids=config.stop_token_ids
        )
        self._compiler = xgrammar.GrammarCompiler(info, max_threads=1)

    def create(self, grammar: str, stop_tokens: Sequence[int] | None = None) -> _Matcher:
        return _Matcher(xgrammar.GrammarMatcher(self._compiler.compile_grammar(grammar)))


def _unchanged(function: Callable[..., Any]) -> Callable[..., Any]:
    return function


_SILENT = logging.Logger(__name__, level=logging.CRITICAL)

REPLACEMENTS = {
    "torch": _HostTorch(),
    "hostfunc": _unchanged,
    "nvtx_range": lambda name: _unchanged,
    "prefer_pinned": lambda: False,
    "logger": _SILENT,
    "XGrammarMatcherFactory": _MatcherFactory,
    "GuidedDecodingConfig": SimpleNamespace(
        GuidedDecodingBackend=SimpleNamespace(XGRAMMAR="xgrammar")
    ),
    "LlmRequestType": SimpleNamespace(LLMREQUEST_TYPE_GENERATION_ONLY="generation only"),
}
