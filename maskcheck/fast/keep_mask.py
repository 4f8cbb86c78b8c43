"""The tokens that temperature, top-k, top-p and min-p leave to sample from."""

import torch

from maskcheck.fast._arguments import (
    Backend,
    Parameter,
    check_logits,
    check_vocab,
    read_filters,
    wants_triton,
)
from maskcheck.fast._chunk import keep_chunk
from maskcheck.fast._passes import new_bytes
from maskcheck.fast._ranks import Ranks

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
    check_logits("logits", logits)
    rows, vocab = logits.shape
    check_vocab(vocab)
    logits = logits.detach()
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    if wants_triton(backend):
        from maskcheck.fast._triton.keep_mask import keep_mask

        return keep_mask(logits, given)
    filters, ranks = read_filters(given, rows, vocab), Ranks(vocab)
    mask = new_bytes(logits, torch.bool)
    if not logits.numel():
        return mask
    step = max(1, min(_CHUNK_ROWS, _CHUNK_LOGITS // vocab))
    if step > (threads := torch.get_num_threads()):
        step -= step % threads  # Some passes give each thread whole rows.
    for start in range(0, rows, step):
        chunk = slice(start, start + step)
        keep_chunk(logits[chunk], filters[chunk], ranks, mask[chunk])
    return mask
