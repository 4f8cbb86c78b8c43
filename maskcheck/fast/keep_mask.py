"""The tokens that temperature, top-k, top-p and min-p leave to sample from."""

import functools
from collections.abc import Callable
from typing import cast

import torch

from maskcheck.fast import _cpu, _passes
from maskcheck.fast._arguments import (
    DTYPES,
    LARGEST_VOCAB,
    Filters,
    Parameter,
    are_scalars,
    check_logits,
    check_vocab,
    read_filters,
)
from maskcheck.fast._backends import (
    Backend,
    check_backend,
    choose_backend,
    is_plain_memory,
    kernels,
)
from maskcheck.fast._chunk import keep_chunk
from maskcheck.fast._operators import as_operands, by_name, is_traced, register
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._spare import new_mask

_CHUNK_LOGITS = 1 << 23
_CHUNK_ROWS = 1024


def sampling_keep_mask(
    logits: torch.Tensor,
    *,
    temperature: Parameter = 1.0,
    top_k: Parameter | None = None,
    top_p: Parameter | None = None,
    min_p: Parameter | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """A bool mask of the tokens of `[rows, vocab]` logits that a sampler may draw.

    The filters run in the order temperature, top-k, top-p, min-p. Each parameter is one value, or
    one per row. Top-k keeps every token tied at its cut; top-p keeps the higher ids of a tie.
    A greedy row (temperature below 1e-5) keeps every finite token, and no row keeps any other.
    A row's mask does not depend on the rest of the batch.
    """
    is_usual = backend is None and type(logits) is torch.Tensor and is_plain_memory(logits)
    if is_usual and are_scalars(temperature, top_k, top_p, min_p):
        masker = _numba_masker(
            logits.shape, logits.stride(), logits.dtype, temperature, top_k, top_p, min_p
        )
        if masker is not None:
            return masker(logits)
    check_logits("logits", logits)
    check_vocab(logits.shape[1])
    check_backend(backend)
    logits = logits.detach() if logits.requires_grad else logits
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    if not is_traced(logits):
        return _keep_mask(logits, given, backend)
    operators = torch.ops.maskcheck
    operator = operators.triton_keep_mask if backend == "triton" else operators.sampling_keep_mask
    mask: torch.Tensor = operator(logits, as_operands(given, logits), backend)
    return mask


@functools.lru_cache(maxsize=64)
def _numba_masker(
    shape: torch.Size, strides: tuple[int, ...], dtype: torch.dtype, *filters: float | None
) -> Callable[[torch.Tensor], torch.Tensor] | None:
    """A decoding loop repeats one call, so all that follows from these arguments is kept.

    After a model's forward pass the caches are cold, and Python then costs more than the kernel.
    None leaves the call to the general path, which also names a bad shape or dtype.
    """
    is_valid = len(shape) == 2 and dtype in DTYPES and 0 not in shape and shape[1] <= LARGEST_VOCAB
    if not (is_valid and _cpu.available()):
        return None
    names = ("temperature", "top_k", "top_p", "min_p")
    given: dict[str, Parameter | None] = dict(zip(names, filters, strict=True))
    masker: Callable[[torch.Tensor], torch.Tensor] = kernels("_numba.keep_mask").masker(
        shape, strides, dtype, read_filters(given, shape[0], shape[1])
    )
    return masker


def _keep_mask(
    logits: torch.Tensor, given: dict[str, Parameter | None], backend: str | None
) -> torch.Tensor:
    rows, vocab = logits.shape
    backend = choose_backend(backend, logits)
    if backend == "triton":
        mask: torch.Tensor = kernels("_triton.keep_mask").keep_mask(logits, given)
        return mask
    filters = read_filters(given, rows, vocab)
    if not (rows and vocab):
        return new_mask(logits)
    if backend == "torch":
        return torch_keep_mask(logits, filters)
    masker = kernels("_numba.keep_mask").masker(
        logits.shape, logits.stride(), logits.dtype, filters
    )
    return cast(torch.Tensor, masker(logits))


def torch_keep_mask(logits: torch.Tensor, filters: Filters) -> torch.Tensor:
    """The torch back end, for logits that are checked and not empty."""
    rows, vocab = logits.shape
    mask = new_mask(logits)
    step = max(1, min(_CHUNK_ROWS, _CHUNK_LOGITS // vocab))
    for start in range(0, rows, step):
        chunk = slice(start, start + step)
        keep_chunk(logits[chunk], filters[chunk], Ranks(vocab), _passes, mask[chunk])
    return mask


def _operator(
    logits: torch.Tensor, parameters: list[torch.Tensor], backend: str | None
) -> torch.Tensor:
    return _keep_mask(logits, by_name(parameters), backend)


def empty_mask(logits: torch.Tensor, *_: object) -> torch.Tensor:
    return logits.new_empty(logits.shape, dtype=torch.bool)


register("sampling_keep_mask", _operator, empty_mask, waits=True)
register("triton_keep_mask", _operator, empty_mask)
