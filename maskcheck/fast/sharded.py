"""The keep mask of logits whose vocabulary is split across tensor-parallel ranks."""

from __future__ import annotations

import numpy as np
import torch
import torch.distributed as dist

from maskcheck.fast._arguments import (
    Array,
    Parameter,
    check_length,
    check_logits,
    check_vocab,
    describe,
    read_filters,
    whole_number,
)
from maskcheck.fast._chunk import keep_chunk
from maskcheck.fast._passes import new_bytes
from maskcheck.fast._ranks import join


def _active(active_rows: torch.Tensor | None, rows: int) -> Array:
    if active_rows is None:
        return np.arange(rows)
    if not isinstance(active_rows, torch.Tensor) or active_rows.dtype != torch.bool:
        raise ValueError(f"active_rows must be a bool tensor or None, got {describe(active_rows)}")
    check_length("active_rows", active_rows.shape, rows)
    return np.flatnonzero(np.broadcast_to(active_rows.cpu().numpy().reshape(-1), rows))


def _index(rows: Array, device: torch.device) -> slice | torch.Tensor:
    """Ascending row numbers as an index; a slice where it can be, which copies nothing."""
    if rows[-1] - rows[0] < len(rows):
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return torch.from_numpy(rows).to(device)


def vocab_parallel_sampling_keep_mask(
    local_logits: torch.Tensor,
    *,
    real_vocab_size: int,
    tp_group: dist.ProcessGroup | None = None,
    temperature: Parameter = 1.0,
    top_k: Parameter | None = None,
    top_p: Parameter | None = None,
    min_p: Parameter | None = None,
    active_rows: torch.Tensor | None = None,
    chunk_size: int = 32,
) -> torch.Tensor:
    """This rank's shard of `sampling_keep_mask` on the first `real_vocab_size` columns.

    Call it on every rank of `tp_group`, with the same arguments but for the logits. Rank r holds
    columns `[r * width, (r + 1) * width)`. Padding columns are False. Rows that `active_rows`
    leaves out are all True. Per-row parameters have one value for every row, active or not.
    The mask does not depend on `chunk_size`, the number of rows worked on at a time.
    """
    check_logits("local_logits", local_logits)
    rows, width = local_logits.shape
    chunk_size = whole_number("chunk_size", chunk_size, least=1)
    vocab = whole_number("real_vocab_size", real_vocab_size, least=1)
    ranks = join(tp_group, width)
    if vocab > ranks.size * width:
        raise ValueError(
            f"real_vocab_size {vocab} does not fit {ranks.size} shard(s) of width {width}"
        )
    check_vocab(vocab)
    active = _active(active_rows, rows)
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    filters = read_filters(given, rows, vocab, active)

    real = min(max(vocab - ranks.rank * width, 0), width)
    logits = local_logits.detach()[:, :real]
    mask = logits.new_ones((rows, width), dtype=torch.bool)
    for start in range(0, len(active), chunk_size):
        chunk = slice(start, start + chunk_size)
        index = _index(active[chunk], mask.device)
        x = logits[index]
        part = new_bytes(x, torch.bool)
        keep_chunk(x, filters[chunk], ranks, part)
        mask[index, :real] = part
        if real < width:
            mask[index, real:] = False
    return mask
