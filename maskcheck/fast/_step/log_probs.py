"""The log-probs that a request asks for. They are those of its logits as the model gave them."""

import math
from typing import NamedTuple

import torch

from maskcheck.fast._passes import block_maxima
from maskcheck.fast._shortlist import highest


class Asked(NamedTuple):
    likeliest: int
    token_ids: list[int]


def _likeliest(logits: torch.Tensor, count: int) -> list[int]:
    """torch's own top-k of a whole row takes several times the time, and the row's memory."""
    if not count:
        return []
    values, tokens = highest(*block_maxima(logits[None]), count)
    return tokens[0, values[0].argsort(descending=True, stable=True)].tolist()


def log_probs_of(
    row: torch.Tensor, token: int, asked: Asked, room: torch.Tensor
) -> dict[int, float]:
    """The drawn token comes first, and then the others from the likeliest down, or as asked.

    `room` is a float32 row to work in.
    """
    # What a step would never draw, NaN and +inf, has no probability here either.
    logits = room.copy_(row.detach()).nan_to_num_(-math.inf, -math.inf, -math.inf)
    tokens = [token, *_likeliest(logits, asked.likeliest), *asked.token_ids]
    top = logits.amax()
    gaps = logits[tokens].double() - top
    values = gaps - logits.sub_(top).exp_().sum().double().log()
    return dict(zip(tokens, values.tolist(), strict=True))
