"""For each contract that takes logits: one correct function on one row, in NumPy.

test_axes.py makes targets of every form from these, so the forms differ in nothing else.
"""

import numpy as np
import torch
import torch.distributed as dist

from maskcheck.oracle.bitmask import forbidden


def _gathered(row):
    """Every rank's columns, and the slice that is this rank's own."""
    parts = [torch.empty(len(row), dtype=torch.float64) for _ in range(dist.get_world_size())]
    dist.all_gather(parts, torch.tensor(row, dtype=torch.float64))
    start = dist.get_rank() * len(row)
    return torch.cat(parts).numpy(), slice(start, start + len(row))


def _log_softmax(row):
    shifted = row - row.max()
    return shifted - np.log(np.exp(shifted).sum())


def keep_mask(row, top_k):
    finite = row > -np.inf
    if top_k is None or not 0 < top_k < len(row):
        return finite
    return finite & (row >= np.sort(row)[-top_k])


def sharded_keep_mask(row, top_k):
    whole, own = _gathered(row)
    return keep_mask(whole, top_k)[own]


def bitmask_apply(row, words):
    return np.where(forbidden(words.tolist(), len(row), None, "kept"), -np.inf, row)


def penalties(row, output_tokens, presence_penalty):
    seen = np.isin(np.arange(len(row)), output_tokens)
    return row - presence_penalty * seen


def sample(row):
    return (row + np.random.gumbel(size=len(row))).argmax()


def log_probs(row, token):
    return _log_softmax(row)[token]


def entropy(row):
    finite = _log_softmax(row[row > -np.inf])
    return -(np.exp(finite) * finite).sum()


def sharded_log_probs(row, token):
    return log_probs(_gathered(row)[0], token)


def sharded_entropy(row):
    return entropy(_gathered(row)[0])


def soft_cap(row, cap):
    return cap * np.tanh(row / cap)
