"""The keep mask of logits whose vocabulary is split across tensor-parallel ranks."""

from __future__ import annotations

import math

import numpy as np
import torch
import torch.distributed as dist

from maskcheck.fast._arguments import (
    Array,
    Parameter,
    check_length,
    check_logits,
    describe,
    read_filters,
    whole_number,
)
from maskcheck.fast._shortlist import finite, keep_listed


def _active(active_rows: torch.Tensor | None, rows: int) -> Array:
    if active_rows is None:
        return np.arange(rows)
    if not isinstance(active_rows, torch.Tensor) or active_rows.dtype != torch.bool:
        raise ValueError(f"active_rows must be a bool tensor or None, got {describe(active_rows)}")
    check_length("active_rows", active_rows.shape, rows)
    return np.flatnonzero(np.broadcast_to(active_rows.cpu().numpy().reshape(-1), rows))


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
    """This rank's shard of the keep mask."""
    check_logits("local_logits", local_logits)
    rows, width = local_logits.shape
    chunk_size = whole_number("chunk_size", chunk_size, least=1)
    vocab = whole_number("real_vocab_size", real_vocab_size, least=1)
    rank, size = 0, 1
    if dist.is_initialized():
        rank, size = dist.get_rank(tp_group), dist.get_world_size(tp_group)
    if vocab > size * width:
        raise ValueError(f"real_vocab_size {vocab} does not fit {size} shards of width {width}")
    active = _active(active_rows, rows)
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    filters = read_filters(given, rows, vocab, active)
    mask = torch.ones(rows, width, dtype=torch.bool, device=local_logits.device)
    for start in range(0, len(active), chunk_size):
        chunk = slice(start, start + chunk_size)
        index = torch.from_numpy(active[chunk]).to(mask.device)
        x = finite(local_logits.detach()[index].float()).contiguous()
        parts = [x]
        if size > 1:
            parts = [torch.empty_like(x) for _ in range(size)]
            dist.all_gather(parts, x, group=tp_group)
        x = torch.cat(parts, 1)
        x[:, vocab:] = -math.inf
        mask[index] = keep_listed(x, filters[chunk])[:, rank * width : (rank + 1) * width]
    return mask
