"""Repetition, frequency and presence penalties and the logit bias.

Only the logits of tokens in a history or a bias are read and written, so the work does not grow
with the vocabulary. A logit is named by its place in the flattened batch, `row * vocab + token`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import torch

from maskcheck.fast._arguments import (
    Array,
    Parameter,
    check_length,
    check_logits,
    describe,
    on_host,
)
from maskcheck.fast._backends import Backend, check_backend, kernels

Histories: TypeAlias = Sequence[Sequence[int] | torch.Tensor] | torch.Tensor

_NO_PLACES = np.empty(0, np.int64)
_ID_DTYPES = (torch.int64, torch.int32, torch.int16)


def apply_penalties_inplace(
    logits: torch.Tensor,
    *,
    prompt_tokens: Histories | None = None,
    output_tokens: Histories | None = None,
    repetition_penalty: Parameter = 1.0,
    frequency_penalty: Parameter = 0.0,
    presence_penalty: Parameter = 0.0,
    logit_bias: Sequence[Mapping[int, float] | None] | None = None,
    backend: Backend | None = None,
) -> None:
    """Adds the bias, applies repetition, and then subtracts frequency and presence.

    `logits` is `[rows, vocab]`. A history is a list of token ids for each row. Repetition applies
    to the tokens of the prompt and the output; frequency and presence to those of the output.
    A bias of -inf bans its token. Otherwise a finite logit stays finite, stopping at the limit of
    its dtype. A bad argument raises ValueError before anything is written.
    """
    check_logits("logits", logits)
    check_backend(backend)
    rows, vocab = logits.shape
    given = {
        "repetition_penalty": repetition_penalty,
        "frequency_penalty": frequency_penalty,
        "presence_penalty": presence_penalty,
    }
    if backend == "triton":
        kernels("_triton.penalties").apply_penalties(
            logits,
            [_unread_penalty(name, value, rows) for name, value in given.items()],
            _unread_places("prompt_tokens", prompt_tokens, rows, vocab),
            _unread_places("output_tokens", output_tokens, rows, vocab),
            *_bias_entries(logit_bias, rows, vocab),
        )
        return
    repetition, frequency, presence = (_penalty(name, value, rows) for name, value in given.items())
    in_prompt = _places("prompt_tokens", prompt_tokens, rows, vocab)
    in_output = _places("output_tokens", output_tokens, rows, vocab)
    biased, amounts = _bias_entries(logit_bias, rows, vocab)

    # Each place is kept once, so that no two writes meet on a GPU.
    mentions = np.concatenate([in_prompt, in_output, biased])
    places, slots = np.unique(mentions, return_inverse=True)
    if not places.size:
        return
    prompt_slots, output_slots, bias_slots = np.split(
        slots, [len(in_prompt), len(in_prompt) + len(in_output)]
    )
    row, token = np.divmod(places, vocab)
    counts = np.bincount(output_slots, minlength=len(places))
    seen = counts > 0
    seen[prompt_slots] = True
    bias = np.zeros(len(places))
    bias[bias_slots] = amounts
    scale = np.where(seen, repetition[row], 1.0)
    subtracted = frequency[row] * counts + presence[row] * (counts > 0)
    _update(logits, np.stack([row, token]), np.stack([bias, scale, subtracted]))


def _update(logits: torch.Tensor, where: Array, steps: Array) -> None:
    row, token = torch.from_numpy(where).to(logits.device)
    bias, scale, subtracted = torch.from_numpy(steps).to(logits.device)
    logits[row, token] = penalised(logits[row, token], bias, scale, subtracted)


def penalised(
    logits: torch.Tensor, bias: torch.Tensor, scale: torch.Tensor, subtracted: torch.Tensor
) -> torch.Tensor:
    """Each logit plus its bias, moved down by the factor `scale`, less `subtracted`."""
    # In float64 no positive penalty is 0, so neither 0 / 0 nor -inf * 0 can give NaN.
    biased = logits.double() + bias
    values = torch.where(biased > 0, biased / scale, biased * scale) - subtracted
    # An overflow to +inf would turn the row's softmax into NaN.
    limit = torch.finfo(logits.dtype).max
    values = torch.where(biased.isinf(), biased, values.clamp(-limit, limit))
    return values.to(logits.dtype)


def _require(name: str, wanted: str, values: Array, good: Array) -> None:
    if not good.all():
        raise ValueError(f"{name} must be {wanted}, got {values[~good][0]}")


def _penalty(name: str, value: Parameter, rows: int) -> Array:
    values = on_host(name, value, rows)
    if name == "repetition_penalty":
        _require(name, "positive and finite", values, (values > 0) & np.isfinite(values))
    else:
        _require(name, "in [-2, 2]", values, abs(values) <= 2)
    return values


def _is_on_device(value: object) -> TypeGuard[torch.Tensor]:
    return isinstance(value, torch.Tensor) and not value.is_cpu


def _unread_penalty(name: str, value: Parameter, rows: int) -> Array | torch.Tensor:
    """As `_penalty`, but what lies on a device stays there, and its values are not checked."""
    if not _is_on_device(value):
        return _penalty(name, value, rows)
    check_length(name, value.shape, rows)
    return value.detach().reshape(-1)


def _unread_places(
    name: str, histories: Histories | None, rows: int, vocab: int
) -> list[Array | torch.Tensor]:
    """As `_places`, in runs. What lies on a device stays there, and a bad id's place is -1."""
    if histories is None:
        return []
    _check_rows(name, histories, rows)

    def on_device(tokens: torch.Tensor, dims: int, row: int | torch.Tensor) -> torch.Tensor:
        if tokens.dim() != dims or (tokens.numel() and tokens.dtype not in _ID_DTYPES):
            raise ValueError(f"{name} must hold integer token ids, got {describe(tokens)}")
        ids = tokens.long()
        return torch.where((ids >= 0) & (ids < vocab), ids + row * vocab, -1).reshape(-1)

    if _is_on_device(histories):
        return [on_device(histories, 2, torch.arange(rows, device=histories.device)[:, None])]
    of_the_host: list[Any] = [() if _is_on_device(one) else one for one in histories]
    return [
        _places(name, of_the_host, rows, vocab),
        *(on_device(one, 1, row) for row, one in enumerate(histories) if _is_on_device(one)),
    ]


def _check_rows(name: str, given: Any, rows: int) -> None:
    is_list = isinstance(given, Sequence) or getattr(given, "ndim", 0) == 2
    if not is_list or len(given) != rows:
        got = f"{len(given)}" if is_list else describe(given)
        raise ValueError(f"{name} must be a list with an entry for each of {rows} rows, got {got}")


def _places(name: str, histories: Histories | None, rows: int, vocab: int) -> Array:
    """The place of every token of every row, repeats included."""
    if histories is None:
        return _NO_PLACES
    _check_rows(name, histories, rows)
    if isinstance(histories, torch.Tensor):
        histories = histories.cpu()  # One copy, where each row would wait for its own.
    by_row = []
    for row, history in enumerate(histories):
        try:
            tokens = np.asarray(history.cpu() if isinstance(history, torch.Tensor) else history)
        except ValueError:  # Ragged lists. The next lines say which argument they are in.
            tokens = np.asarray(None)
        # NumPy takes an empty list for floats.
        if tokens.ndim != 1 or (tokens.size and tokens.dtype.kind not in "iu"):
            raise ValueError(f"{name}[{row}] must hold integer token ids, got {history!r:.80}")
        by_row.append(tokens.astype(np.int64))
    tokens = np.concatenate([_NO_PLACES, *by_row])
    _require(name, f"token ids from 0 to {vocab - 1}", tokens, (tokens >= 0) & (tokens < vocab))
    row_starts = np.arange(rows, dtype=np.int64) * vocab
    return np.asarray(tokens + np.repeat(row_starts, [len(one) for one in by_row]))


def _bias_entries(
    logit_bias: Sequence[Mapping[int, float] | None] | None, rows: int, vocab: int
) -> tuple[Array, Array]:
    """The places that have a bias, and their biases."""
    if logit_bias is None:
        return _NO_PLACES, np.empty(0)
    _check_rows("logit_bias", logit_bias, rows)
    by_row = [{} if entries is None else entries for entries in logit_bias]
    if not all(isinstance(entries, Mapping) for entries in by_row):
        raise ValueError("logit_bias must hold a dict or None for each row")
    places = _places("logit_bias", [list(entries) for entries in by_row], rows, vocab)
    amounts = np.asarray([amount for entries in by_row for amount in entries.values()])
    if amounts.ndim != 1 or amounts.dtype.kind not in "iuf":
        raise ValueError("logit_bias must map each token id to a number")
    _require("logit_bias", "finite or -inf", amounts, amounts < math.inf)
    return places, amounts
