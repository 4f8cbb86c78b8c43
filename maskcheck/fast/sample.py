"""One token for each row, drawn from what temperature, top-k, top-p and min-p leave."""

import math

import torch

from maskcheck.fast import _draw
from maskcheck.fast._arguments import GREEDY_BELOW, Parameter
from maskcheck.fast._draw import Integers
from maskcheck.fast.keep_mask import sampling_keep_mask

_SPARSE_BELOW = 1 / 32
"""Under about this share of kept tokens, gathering them is quicker than a pass over every logit."""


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
) -> torch.Tensor:
    """Token ids as int64 `[rows]`, drawn from the tokens that `sampling_keep_mask` keeps.

    With `seeds` and `positions`, a token depends only on its row, its parameters, its seed and its
    position. Otherwise the coins come from `generator`, or from torch's own.
    A greedy row (temperature below 1e-5) gives its first maximum. A row with no finite logit
    gives -1.
    """
    kept = sampling_keep_mask(
        logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p
    )
    (rows, vocab), device = logits.shape, logits.device
    seeded = _draw.read_seeds(seeds, positions, rows, device)
    if not logits.numel():
        return torch.full((rows,), _draw.NO_TOKEN, device=device)
    if seeded:
        coins = _draw.seeded_coins(*seeded, _draw.Stream.SAMPLE)
    else:
        coins = _draw.random_coins((rows,), device, generator)

    # The values of a row that are not candidates are -inf.
    places = _places_if_few(kept)
    if places is not None:
        values, tokens = _gathered(logits.detach(), places)
    else:
        values, tokens = torch.where(kept, logits.detach(), -math.inf).float(), None
    scale = torch.as_tensor(temperature, dtype=torch.float32, device=device).detach().reshape(-1, 1)
    columns = _choose(values, scale, coins, vocab)
    if tokens is None:
        return columns
    drawn = tokens.gather(1, columns.clamp(min=0)[:, None])[:, 0]
    return drawn.masked_fill_(columns < 0, _draw.NO_TOKEN)


def _places_if_few(kept: torch.Tensor) -> torch.Tensor | None:
    """The flat indices of the kept tokens, in order. None if there are too many to gather."""
    flat = kept.view(-1)
    whole = len(flat) // 8 * 8
    # Torch counts and lists one element at a time, so it is given eight tokens in each.
    (words,) = flat[:whole].view(torch.int64).nonzero(as_tuple=True)
    if len(words) > _SPARSE_BELOW * len(flat):
        return None
    in_words = words[:, None] * 8 + torch.arange(8, device=kept.device)
    nearby = torch.cat([in_words.view(-1), torch.arange(whole, len(flat), device=kept.device)])
    return nearby[flat[nearby]]


def _gathered(logits: torch.Tensor, places: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The kept logits moved to the front of their rows, in order, and their token ids."""
    rows, vocab = logits.shape
    row, token = places // vocab, places % vocab
    counts = torch.bincount(row, minlength=rows)
    column = torch.arange(len(row), device=row.device) - (counts.cumsum(0) - counts)[row]
    shape = (rows, max(1, int(counts.max())))
    values = logits.new_full(shape, -math.inf, dtype=torch.float32)
    values[row, column] = logits[row, token].float()
    tokens = token.new_zeros(shape)
    tokens[row, column] = token
    return values, tokens


def _choose(
    values: torch.Tensor, temperature: torch.Tensor, coins: torch.Tensor, vocab: int
) -> torch.Tensor:
    """A column of each row of `values`, which it overwrites."""
    greedy = temperature < GREEDY_BELOW
    first_maximum = values.argmax(1) if bool(greedy.any()) else None
    top = values.amax(1, keepdim=True)
    top.masked_fill_(top == -math.inf, 0)  # A row with no candidate must not become NaN.
    # Halving is exact, and keeps the difference of two extreme logits finite.
    half_scale = temperature.masked_fill(greedy, 1) / 2
    weights = values.mul_(0.5).sub_(top / 2).div_(half_scale).exp_()
    columns = _draw.draw(weights, coins, vocab)
    if first_maximum is None:
        return columns
    return torch.where(greedy[:, 0] & (columns >= 0), first_maximum, columns)
