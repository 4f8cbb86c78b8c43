"""Checks the arguments of log-probs and entropy, before any collective."""

from __future__ import annotations

from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor

from maskcheck.fast._arguments import (
    DTYPES,
    GREEDY_BELOW,
    Parameter,
    check_vocab,
    describe,
    whole_number,
)
from maskcheck.fast._backends import check_backend, choose_backend
from maskcheck.fast._ranks import Ranks, join

IGNORED_LABEL = -100


@dataclass(frozen=True)
class Batch:
    """All that a call needs but the large tensors, which autograd must hold itself."""

    vocab: int
    ranks: Ranks
    temperature: Tensor
    """One float64 for each row, on the logits' device. A greedy row has 1."""
    backend: str

    @property
    def first_token(self) -> int:
        return self.ranks.rank * self.ranks.width

    @property
    def real_columns(self) -> int:
        """How many of this rank's columns are not padding."""
        return min(max(self.vocab - self.first_token, 0), self.ranks.width)


def read_batch(
    logits: Tensor, temperature: Parameter, keep_mask: Tensor | None, backend: str | None
) -> Batch:
    _check_tensors("logits", logits, keep_mask)
    check_backend(backend)
    vocab, backend = logits.shape[-1], choose_backend(backend, logits)
    check_vocab(vocab)
    return Batch(vocab, Ranks(vocab), _temperatures(temperature, logits, backend), backend)


def read_shard(
    logits: Tensor,
    real_vocab_size: int,
    tp_group: dist.ProcessGroup | None,
    temperature: Parameter,
    keep_mask: Tensor | None,
    backend: str | None,
) -> Batch:
    _check_tensors("local_logits", logits, keep_mask)
    check_backend(backend)
    backend = choose_backend(backend, logits)
    vocab = whole_number("real_vocab_size", real_vocab_size, least=1)
    ranks = join(tp_group, logits.shape[-1])
    if vocab > ranks.size * ranks.width:
        raise ValueError(
            f"real_vocab_size {vocab} does not fit {ranks.size} shard(s) of width {ranks.width}"
        )
    check_vocab(vocab)
    return Batch(vocab, ranks, _temperatures(temperature, logits, backend), backend)


def read_tokens(tokens: Tensor, logits: Tensor, batch: Batch) -> Tensor:
    """One int64 for each row, on the logits' device."""
    wanted = logits.shape[:-1]
    integers = isinstance(tokens, Tensor) and tokens.dtype in (torch.int32, torch.int64)
    if not integers or tokens.shape != wanted:
        raise ValueError(
            f"tokens must be an int32 or int64 tensor of shape {list(wanted)}, "
            f"got {describe(tokens)}"
        )
    if _may_read(tokens, batch.backend):
        outside = ((tokens < 0) | (tokens >= batch.vocab)) & (tokens != IGNORED_LABEL)
        if outside.any():
            raise ValueError(
                f"tokens must be from 0 to {batch.vocab - 1}, or {IGNORED_LABEL}, "
                f"got {int(tokens[outside][0])}"
            )
    return tokens.to(logits.device, torch.int64).reshape(-1)


def _may_read(values: Tensor, backend: str) -> bool:
    """The Triton back end never waits for the device, so it cannot check what lies there."""
    return values.is_cpu or backend != "triton"


def _check_tensors(name: str, logits: Tensor, keep_mask: Tensor | None) -> None:
    floats = isinstance(logits, Tensor) and logits.dtype in DTYPES
    if not floats or not logits.dim() or not logits.shape[-1]:
        raise ValueError(
            f"{name} must be a float32, float16 or bfloat16 tensor of shape [..., vocab], "
            f"got {describe(logits)}"
        )
    if keep_mask is None:
        return
    bools = isinstance(keep_mask, Tensor) and keep_mask.dtype == torch.bool
    if not bools or keep_mask.shape not in (logits.shape, logits.shape[-1:]):
        raise ValueError(
            f"keep_mask must be a bool tensor of shape {list(logits.shape)}, or one row of that, "
            f"got {describe(keep_mask)}"
        )
    if keep_mask.device != logits.device:
        raise ValueError(f"keep_mask is on {keep_mask.device}, but {name} is on {logits.device}")


def _temperatures(given: Parameter, logits: Tensor, backend: str) -> Tensor:
    if isinstance(given, Tensor) and given.requires_grad and torch.is_grad_enabled():
        raise ValueError("temperature gets no gradient here, so it must not require one")
    try:
        # Rounding to float32 makes 0.7 and tensor(0.7) the same parameter.
        home = given.device if isinstance(given, Tensor) else "cpu"
        values = torch.as_tensor(given, dtype=torch.float32, device=home).detach()
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise ValueError(
            f"temperature must be a number or one number per row, got {given!r:.80}"
        ) from None
    if _may_read(values, backend) and not values.isfinite().all():
        raise ValueError(f"temperature must be finite in float32, got {given!r:.80}")

    leading = logits.shape[:-1]
    if values.dim() == logits.dim() and values.shape[-1] == 1:
        values = values[..., 0]
    # Broadcasting from the right would take one value per sequence for one per position.
    fits = values.dim() == len(leading) and all(
        size in (1, wanted) for size, wanted in zip(values.shape, leading, strict=True)
    )
    if values.numel() == 1:
        values = values.reshape(())
    elif not fits:
        raise ValueError(
            f"temperature must hold 1 value, or have the shape {list(leading)}, where any size "
            f"may be 1; got shape {list(values.shape)}"
        )
    values = torch.where(values >= GREEDY_BELOW, values, 1.0).double()
    if values.is_cpu and not values.dim():
        # Filling needs no copy to the device, which a CUDA graph could not hold.
        return logits.new_full((leading.numel(),), float(values), dtype=torch.float64)
    return values.to(logits.device).expand(leading).reshape(-1)
