"""Correct samplers, each built in its own way, and the parts that the planted faults reuse."""

import math

import numpy as np
import torch

from suites.keep_mask import samplers as masks

M32 = 0xFFFFFFFF
_OWN_GENERATOR = torch.Generator()
_OWN_GENERATOR.seed()


def scaled(logits, temperature=1.0, mask=masks.ascending_sort, **filters):
    """Float32 scores to draw from: -inf outside the mask, and a greedy row has only its maximum."""
    filters = {"top_k": None, "top_p": None, "min_p": None, **filters}
    t, scores = masks.column(temperature, logits, 1), logits.to(torch.float32, copy=True)
    if any(value is not None for value in filters.values()):
        kept = mask(scores, temperature=temperature, **filters)
        if kept is not None:
            scores = kept if kept.is_floating_point() else scores.masked_fill(~kept, -math.inf)
    below_top = scores - scores.amax(1, keepdim=True)
    return (below_top / torch.where(t == 0, 1, t)).masked_fill(
        (t == 0) & (below_top < 0), -math.inf
    )


def by_running_sum(probs, uniforms):
    """The first token whose running sum passes the coin. The sum's own end is the total."""
    running = probs.double().cumsum(1)
    return (running <= uniforms.double().reshape(-1, 1) * running[:, -1:]).sum(1)


def murmur(*words):
    """MurmurHash3 of 32-bit words, which are int64 tensors that broadcast."""

    def rotated(x, bits):
        return (x << bits | x >> (32 - bits)) & M32

    state = 0
    for word in words:
        key = rotated((word & M32) * 0xCC9E2D51 & M32, 15) * 0x1B873593 & M32
        state = (rotated(state ^ key, 13) * 5 + 0xE6546B64) & M32
    state = state ^ 4 * len(words)
    state = (state ^ state >> 16) * 0x85EBCA6B & M32
    state = (state ^ state >> 13) * 0xC2B2AE35 & M32
    return state ^ state >> 16


def token_hashes(logits, seeds, positions):
    seeds, tokens = seeds[:, None], torch.arange(logits.shape[1], device=logits.device)
    return murmur(seeds, seeds >> 32, positions[:, None], tokens)


def gumbel(hashes):
    return -(-((hashes.double() + 0.5) / 2**32).log()).log()


def multinomial(logits, *, temperature, top_k, top_p, min_p):
    scores = scaled(logits, temperature, top_k=top_k, top_p=top_p, min_p=min_p)
    return torch.multinomial(scores.softmax(1), 1)


def temperature_last(logits, *, temperature, top_k, top_p, min_p):
    """The filters see the unscaled logits, as in llama.cpp."""
    is_cut = scaled(logits, top_k=top_k, top_p=top_p, min_p=min_p).isinf()
    return scaled(logits.masked_fill(is_cut, -math.inf), temperature).softmax(1).multinomial(1)


def hashed_gumbel(logits, *, temperature, top_k, top_p, min_p, seeds, positions):
    """Adds noise that is a hash of the seed, the position and the token."""
    filters = {"top_k": top_k, "top_p": top_p, "min_p": min_p}
    scores = scaled(logits, temperature, **filters)
    return (scores + gumbel(token_hashes(logits, seeds, positions))).argmax(1).int()


def running_sum_after_a_pivot(logits, *, temperature, top_k, top_p, min_p, generator):
    filters = {"top_k": top_k, "top_p": top_p, "min_p": min_p}
    probs = scaled(logits, temperature, masks.threshold_search, **filters).softmax(1)
    coins = torch.rand(len(logits), generator=generator, device=logits.device)
    return by_running_sum(probs, coins)


def race_with_shuffled_ties(logits, *, temperature, top_k, top_p, min_p):
    """The first of exponential clocks. Each call splits a tie in another way."""
    filters = {"top_k": top_k, "top_p": top_p, "min_p": min_p}
    weights = scaled(logits, temperature, masks.joint_with_shuffled_ties, **filters).exp()
    return (weights / torch.empty_like(weights).exponential_().clamp(min=1e-30)).argmax(1)


def race_with_its_own_generator(logits, floor=1e-30):
    """A float64 uniform rounds to a float32 of 1 once in 2^25 times, and its noise is then 0."""
    uniforms = torch.rand(logits.shape, dtype=torch.float64, generator=_OWN_GENERATOR).float()
    noise = uniforms.log_().abs_().clamp_(min=floor).to(logits.device)
    return (logits.float().softmax(1) / noise).argmax(1)


def rejection_from_probs(probs, *, top_k, top_p):
    """Never sorts: it draws above a pivot, and raises the pivot until the token is in the mask."""
    _, k, p, _ = masks.columns(probs, 1, top_k, top_p, None)
    tokens = torch.zeros(len(probs), dtype=torch.int64, device=probs.device)
    rows, pivot = torch.arange(len(probs), device=probs.device), probs.new_zeros(len(probs), 1)
    while len(rows):
        left = probs[rows]
        drawn = by_running_sum(left * (left > pivot), torch.rand(len(rows), device=probs.device))
        pivot = left.gather(1, drawn[:, None])
        above = left > pivot
        mass_above = (left * above).sum(1, keepdim=True, dtype=torch.float64)
        outside = (above.sum(1, keepdim=True) >= k[rows]) | (mass_above >= p[rows])
        tokens[rows] = drawn
        rows, pivot = rows[outside[:, 0]], pivot[outside[:, 0]]
    return tokens


def numpy_gumbel(logits, *, temperature, min_p):
    """On the host in float64, with NumPy's global generator."""
    x = logits.double().cpu().numpy()
    t, floor = (
        masks.column(v, logits, off).cpu().numpy() for v, off in ((temperature, 1), (min_p, 0))
    )
    scores = (x - x.max(1, keepdims=True)) / np.where(t == 0, 1, t)
    scores[np.exp(scores) < floor] = -np.inf
    noisy = scores + np.random.gumbel(size=x.shape) * (t > 0)
    return torch.from_numpy(noisy.argmax(1)).to(logits.device)
