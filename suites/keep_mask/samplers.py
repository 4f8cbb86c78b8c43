"""Correct keep masks, each built in its own way and with its own conventions."""

import math

import numpy as np
import torch


def column(value, logits, off, dtype=torch.float32):
    """Any form of a parameter as `[rows, 1]`."""
    value = torch.as_tensor(off if value is None else value, device=logits.device).to(dtype)
    return value.reshape(-1, 1).expand(len(logits), 1)


def columns(logits, temperature, top_k, top_p, min_p):
    vocab = logits.shape[1]
    k = column(top_k, logits, vocab, torch.int64)
    k = torch.where((k <= 0) | (k > vocab), vocab, k)
    return column(temperature, logits, 1), k, column(top_p, logits, 1), column(min_p, logits, 0)


def ascending_sort(logits, *, temperature, top_k, top_p, min_p, dtype=torch.float32):
    """Works in place, from the least likely token up."""
    t, k, p, m = columns(logits, temperature, top_k, top_p, min_p)
    x = logits.to(dtype)
    if dtype == torch.float16:  # Dividing would overflow.
        x = x - x.amax(-1, keepdim=True)
    x = x / torch.where(t == 0, 1, t).to(dtype)
    probs = x.softmax(-1)
    x = x.masked_fill(probs < m.to(dtype) * probs.amax(-1, keepdim=True), -math.inf)
    x, order = x.sort(-1)
    x = x.masked_fill(x < x.gather(1, x.shape[1] - k), -math.inf)
    drop = (x.softmax(-1).cumsum(-1) <= 1 - p.to(dtype)) & (p < 1)
    drop[:, -1] = False
    drop |= x == -math.inf
    logits.masked_fill_(drop.scatter(1, order, drop), -math.inf)


def in_the_input_dtype(logits, *, temperature, top_k, top_p, min_p):
    ascending_sort(
        logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p, dtype=logits.dtype
    )


def joint_with_shuffled_ties(logits, *, temperature, top_k, top_p, min_p):
    """Multiplies by the reciprocal, normalises by logsumexp, and breaks ties at random."""
    t, k, p, m = columns(logits, temperature, top_k, top_p, min_p)
    shuffle = torch.randperm(logits.shape[1], device=logits.device)
    x = logits.float()[:, shuffle] * (1 / torch.where(t == 0, 1, t))
    x, order = x.sort(dim=-1, descending=True, stable=True)
    probs = (x - x.logsumexp(-1, keepdim=True)).exp()
    rank = torch.arange(x.shape[1], device=x.device)
    keep = (rank < k) & ((probs.cumsum(-1) - probs < p) | (p == 1)) & (probs >= m * probs[:, :1])
    keep = torch.where(t == 0, rank == 0, keep) & (x > -math.inf)
    return torch.zeros_like(keep).scatter(1, shuffle[order], keep)


def threshold_search(logits, *, temperature, top_k, top_p, min_p):
    """Bisects for a pivot and keeps all that reach it, as sort-free kernels do. Returns logits."""
    t, k, p, m = columns(logits, temperature, top_k, top_p, min_p)
    x = logits.float() * (math.log2(math.e) / torch.where(t == 0, 1, t))
    pivots = x.sort(-1, descending=True).values
    weights = torch.exp2(x - pivots[:, :1]) * (x >= pivots.gather(1, k - 1))
    goal = p * weights.sum(-1, keepdim=True)
    low, high = torch.zeros_like(k), k - 1
    while (low < high).any():
        middle = (low + high) // 2
        enough = (weights * (x >= pivots.gather(1, middle))).sum(-1, keepdim=True) >= goal
        enough = (enough & (p < 1)) | (low == high)
        low, high = torch.where(enough, low, middle + 1), torch.where(enough, middle, high)
    keep = (x >= pivots.gather(1, high)) & (weights >= m)
    return logits.masked_fill(~(keep | (t == 0)), -math.inf)


def numpy_float64(logits, *, temperature, top_k, top_p, min_p):
    """One row at a time, on the host."""
    mask = np.zeros(logits.shape, bool)
    params = (c.flatten().tolist() for c in columns(logits, temperature, top_k, top_p, min_p))
    for row, x, t, k, p, m in zip(mask, logits.double().cpu().numpy(), *params, strict=True):
        if t == 0:
            row[:] = x == x.max()
            continue
        best = np.argsort(-x, kind="stable")[: min(k, np.isfinite(x).sum())]
        weights = np.exp((x[best] - x.max()) / t)
        last = np.searchsorted(weights.cumsum(), p * weights.cumsum()[-1]) if p < 1 else -1
        row[best[(x[best] >= x[best[last]]) & (weights >= m)]] = True
    return torch.from_numpy(mask).to(logits.device)
