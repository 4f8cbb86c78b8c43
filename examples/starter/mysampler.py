"""A correct sampler, which stands for yours in the manual's commands."""

import torch


def keep_mask(logits, top_p=None):
    """True for the tokens that top-p keeps."""
    finite = logits > -torch.inf
    if top_p is None:
        return finite
    p = torch.as_tensor(top_p, device=logits.device).reshape(-1, 1)
    ordered, order = logits.float().sort(descending=True)
    probs = ordered.softmax(-1)
    mass_before = probs.cumsum(-1) - probs
    inside = mass_before < p
    return finite & inside.scatter(1, order, inside)


def sample(logits, top_p=None):
    """One token for each row."""
    masked = logits.float().masked_fill(~keep_mask(logits, top_p), -torch.inf)
    return torch.multinomial(masked.softmax(-1), 1).squeeze(1)
