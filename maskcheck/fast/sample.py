"""One token for each row, drawn from what temperature, top-k, top-p and min-p leave."""

import math
from typing import cast

import numpy as np
import torch

from maskcheck.fast import _draw, _mass
from maskcheck.fast._arguments import Filters, Parameter, check_logits, check_vocab, read_filters
from maskcheck.fast._backends import (
    Backend,
    check_backend,
    choose_backend,
    is_plain_memory,
    kernels,
)
from maskcheck.fast._draw import Integers
from maskcheck.fast._operators import never_traced
from maskcheck.fast._tensors import column, true_places
from maskcheck.fast.keep_mask import torch_keep_mask

_SPARSE_BELOW = 1 / 8
"""Under about this share of kept tokens, gathering them is quicker than a pass over every logit."""


@never_traced
def sample_tokens(
    logits: torch.Tensor,
    *,
    temperature: Parameter = 1.0,
    top_k: Parameter | None = None,
    top_p: Parameter | None = None,
    min_p: Parameter | None = None,
    seeds: Integers | None = None,
    positions: Integers | None = None,
    generator: torch.Generator | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """Token ids as int64 `[rows]`, drawn from the tokens that `sampling_keep_mask` keeps.

    With `seeds` and `positions`, a token depends only on its row, its parameters, its seed and its
    position. Otherwise the coins come from `generator`, or from torch's own.
    A greedy row (temperature below 1e-5) gives its first maximum. A row with no finite logit
    gives -1.
    """
    check_logits("logits", logits)
    (rows, vocab), device = logits.shape, logits.device
    check_vocab(vocab)
    check_backend(backend)
    chosen = choose_backend(backend, logits)
    logits = logits.detach() if logits.requires_grad else logits
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    if chosen == "triton":
        on_device = kernels("_triton.sample").sample_tokens
        return cast(torch.Tensor, on_device(logits, given, seeds, positions, generator))

    filters = read_filters(given, rows, vocab)
    seeded = _draw.read_seeds(seeds, positions, rows, device)
    if not logits.numel():
        return torch.full((rows,), _draw.NO_TOKEN, device=device)
    if chosen == "numba" and is_plain_memory(logits):
        keys = seeded or (_draw.random_coins((rows,), device, generator), None)
        return cast(torch.Tensor, kernels("_numba.step").sample_tokens(logits, filters, *keys))
    if seeded:
        coins = _draw.seeded_coins(*seeded, _draw.Stream.SAMPLE)
    else:
        coins = _draw.random_coins((rows,), device, generator)
    tokens = torch.empty_like(coins)
    for chunk in _draw.row_chunks(rows, vocab, device):
        tokens[chunk] = _sample_chunk(logits[chunk], filters[chunk], coins[chunk])
    return tokens


def _sample_chunk(logits: torch.Tensor, filters: Filters, coins: torch.Tensor) -> torch.Tensor:
    kept = torch_keep_mask(logits, filters)
    # The values of a row that are not candidates are -inf.
    if int(kept.count_nonzero()) > _SPARSE_BELOW * kept.numel():
        return _choose(torch.where(kept, logits, -math.inf).float(), filters, coins)
    values, tokens = _gathered(logits, true_places(kept)[0])
    columns = _choose(values, filters, coins)
    drawn = tokens.gather(1, columns.clamp(min=0)[:, None])[:, 0]
    return drawn.masked_fill_(columns < 0, _draw.NO_TOKEN)


def _gathered(logits: torch.Tensor, places: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The kept logits moved to the front of their rows, in order, and their token ids."""
    rows, vocab = logits.shape
    row, token = places // vocab, places % vocab
    counts = torch.bincount(row, minlength=rows)
    place = torch.arange(len(row), device=row.device) - (counts.cumsum(0) - counts)[row]
    shape = (rows, max(1, int(counts.max())))
    values = logits.new_full(shape, -math.inf, dtype=torch.float32)
    values[row, place] = logits[row, token].float()
    tokens = token.new_zeros(shape)
    tokens[row, place] = token
    return values, tokens


def _choose(values: torch.Tensor, filters: Filters, coins: torch.Tensor) -> torch.Tensor:
    """A column of each row of `values`."""
    top = values.amax(1, keepdim=True)
    is_empty = top[:, 0] == -math.inf
    if filters.greedy.all():
        return values.argmax(1).masked_fill_(is_empty, _draw.NO_TOKEN)
    top.masked_fill_(is_empty[:, None], 0)  # A row with no candidate must not become NaN.
    weights = _mass.weights(values, top, column(_mass.slopes(filters), values), filters.vocab)
    columns = _draw.draw(weights, coins)
    if np.any(filters.greedy):
        is_greedy = column(filters.greedy, values)[:, 0]
        return torch.where(is_greedy & ~is_empty, values.argmax(1), columns)
    return columns
