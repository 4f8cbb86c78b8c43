"""A trainer's correct log-probs, which stand for yours in the manual's commands."""

import torch


def log_probs(logits, tokens, temperature=1.0):
    """The log-prob of one token in each row."""
    divisor = torch.as_tensor(temperature, device=logits.device).reshape(-1, 1)
    scaled = logits.float() / divisor
    return scaled.log_softmax(-1).gather(1, tokens.long()[:, None]).squeeze(1)
