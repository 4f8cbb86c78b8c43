"""The keep mask of logits whose vocabulary is split across tensor-parallel ranks."""

from typing import Any, Literal

import numpy as np
import torch
import torch.distributed as dist

from maskcheck.fast import _passes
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
from maskcheck.fast._backends import kernels
from maskcheck.fast._chunk import keep_chunk
from maskcheck.fast._operators import as_operands, by_name, is_traced, register
from maskcheck.fast._ranks import Ranks, join
from maskcheck.fast.keep_mask import empty_mask


def _check_active(active_rows: torch.Tensor | None, rows: int) -> None:
    if active_rows is None:
        return
    if not isinstance(active_rows, torch.Tensor) or active_rows.dtype != torch.bool:
        raise ValueError(f"active_rows must be a bool tensor or None, got {describe(active_rows)}")
    check_length("active_rows", active_rows.shape, rows)


def _active(active_rows: torch.Tensor | None, rows: int) -> Array:
    if active_rows is None:
        return np.arange(rows)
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
    tp_group: "dist.ProcessGroup | None" = None,
    temperature: Parameter = 1.0,
    top_k: Parameter | None = None,
    top_p: Parameter | None = None,
    min_p: Parameter | None = None,
    active_rows: torch.Tensor | None = None,
    chunk_size: int = 32,
    backend: Literal["torch", "triton"] | None = None,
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
    _check_active(active_rows, rows)
    if backend not in (None, "torch", "triton"):
        raise ValueError(f"backend must be 'torch', 'triton' or None, got {backend!r}")
    logits = local_logits.detach()
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    if not is_traced(logits):
        return _keep_mask(logits, given, active_rows, vocab, ranks, chunk_size, backend)
    group_name = None if tp_group is None else tp_group.group_name
    mask: torch.Tensor = torch.ops.maskcheck.vocab_parallel_sampling_keep_mask(
        logits, as_operands(given, logits), active_rows, vocab, group_name, chunk_size, backend
    )
    return mask


def _keep_mask(
    logits: torch.Tensor,
    given: dict[str, Parameter | None],
    active_rows: torch.Tensor | None,
    vocab: int,
    ranks: Ranks,
    chunk_size: int,
    backend: str | None,
) -> torch.Tensor:
    rows, width = logits.shape
    active = _active(active_rows, rows)
    filters = read_filters(given, rows, vocab, active)
    passes = kernels("_triton.passes") if backend == "triton" else _passes

    real = min(max(vocab - ranks.rank * width, 0), width)
    mask = logits.new_ones((rows, width), dtype=torch.bool)
    for start in range(0, len(active), chunk_size):
        chunk = slice(start, start + chunk_size)
        index = _index(active[chunk], mask.device)
        x = logits[:, :real][index]
        part = mask.new_empty(x.shape)
        keep_chunk(x, filters[chunk], ranks, passes, part)
        mask[index, :real] = part
        if real < width:
            mask[index, real:] = False
    return mask


def _operator(
    logits: torch.Tensor,
    parameters: list[torch.Tensor],
    active_rows: torch.Tensor | None,
    vocab: int,
    group_name: str | None,
    chunk_size: int,
    backend: str | None,
) -> torch.Tensor:
    """An operator cannot take a group, so it takes its name, as torch's own collectives do."""
    c10d: Any = dist.distributed_c10d
    group = None if group_name is None else c10d._resolve_process_group(group_name)
    ranks = join(group, logits.shape[1])
    return _keep_mask(logits, by_name(parameters), active_rows, vocab, ranks, chunk_size, backend)


register("vocab_parallel_sampling_keep_mask", _operator, empty_mask, waits=True)
