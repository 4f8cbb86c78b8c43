"""The log-probs that a request asks for. They are those of its logits as the model gave them."""

import math
from typing import NamedTuple

import torch


class Asked(NamedTuple):
    likeliest: int
    token_ids: list[int]


def log_probs_of(row: torch.Tensor, token: int, asked: Asked) -> dict[int, float]:
    """The drawn token comes first, and then the others from the likeliest down, or as asked."""
    # What a step would never draw, NaN and +inf, has no probability here either.
    logits = row.detach().float().nan_to_num(-math.inf, -math.inf, -math.inf)
    likeliest = logits.topk(min(asked.likeliest, len(logits))).indices.tolist()
    tokens = [token, *likeliest, *asked.token_ids]
    top = logits.amax()
    gaps = logits[tokens].double() - top
    values = gaps - logits.sub_(top).exp_().sum().double().log()
    return dict(zip(tokens, values.tolist(), strict=True))
