"""Correct verifiers, each built in its own way, and the parts that the planted faults reuse."""

import numpy as np
import torch

from suites.sample.samplers import by_running_sum, murmur, scaled


def chosen(probs, drafts):
    """Each draft's own probability. An unused slot reads token 0."""
    return probs[:, : drafts.shape[1]].gather(2, drafts.clamp(min=0)[..., None])[..., 0]


def row_at(probs, slots):
    return probs[torch.arange(len(probs)), slots.clamp(max=probs.shape[1] - 1)]


def leading(passes, drafts):
    return (passes & (drafts >= 0)).long().cumprod(1).sum(1)


def residual(p, q, drafts, accepted, scale=1.0):
    """What the final token is drawn from."""
    target = row_at(p, accepted)
    left = (scale * target - row_at(q, accepted)).clamp(min=0)
    usable = (accepted < (drafts >= 0).sum(1)) & (left.sum(1) > 0)
    return torch.where(usable[:, None], left, target)


def laid_out(drafts, accepted, last):
    emitted = torch.nn.functional.pad(drafts, (0, 1))
    emitted[torch.arange(emitted.shape[1], device=drafts.device) > accepted[:, None]] = -1
    return emitted.scatter(1, accepted[:, None], last.reshape(-1, 1))


def token_rule(p, q, drafts, *, num_drafts, uniforms):
    accepted = leading(uniforms[:, :-1] * chosen(q, drafts) < chosen(p, drafts), drafts)
    last = by_running_sum(residual(p, q, drafts, accepted), uniforms[:, -1])
    return laid_out(drafts, accepted, last)


def hashed_coins(seeds, positions, count):
    slots = torch.arange(count, device=seeds.device)
    return (murmur(seeds[:, None], positions[:, None], slots) >> 8) / 2**24


def block_rule(p, q, drafts, *, num_drafts, seeds, positions):
    """Tries every prefix, and keeps the longest that passes. Its coins are hashes."""
    k, p = drafts.shape[1], p.double().nan_to_num(0)
    coins, ratios = hashed_coins(seeds, positions, k + 1), chosen(p, drafts) / chosen(q, drafts)
    ratio = scale = p.new_ones(len(p))
    accepted = torch.zeros_like(num_drafts)
    for slot in range(k):
        passing = ratio = (ratio * ratios[:, slot]).clamp(max=1)
        if slot + 1 < k:
            left = (ratio[:, None] * p[:, slot + 1] - q[:, slot + 1]).clamp(min=0).sum(1)
            goes_on = (slot + 1 < num_drafts) & (ratio < 1)
            passing = torch.where(goes_on, left / (left + 1 - ratio), ratio)
        passes = (coins[:, slot] < passing) & (slot < num_drafts)
        accepted, scale = torch.where(passes, slot + 1, accepted), torch.where(passes, ratio, scale)
    weights = residual(p, q, drafts, accepted, scale[:, None])
    return laid_out(drafts, accepted, by_running_sum(weights, coins[:, -1]))


def draws_then_matches(p, q, drafts, *, parents, greedy, num_drafts, generator):
    """Draws from the target at each node, and goes on if a child has that token."""
    emitted = drafts.new_full(p.shape[:2], -1)
    rows = torch.arange(len(p), device=p.device)
    node = torch.full_like(rows, -1)
    for place in range(p.shape[1]):
        here = p[rows, node + 1]
        token = torch.multinomial(here, 1, generator=generator)[:, 0]
        emitted[rows, place] = token = torch.where(greedy[rows], here.argmax(1), token)
        matches = (parents[rows] == node[:, None]) & (drafts[rows] == token[:, None])
        rows, node = rows[matches.any(1)], matches.int().argmax(1)[matches.any(1)]
    return emitted


def tree_rule(p, q, drafts, *, parents, uniforms, takes_off_rejected=True):
    """The token rule on a tree: each rejected sibling leaves a residual for the next."""
    rows = torch.arange(len(p), device=p.device)
    emitted, current = drafts.new_full(p.shape[:2], -1), p[:, 0].double()
    node, depth = torch.full_like(rows, -1), torch.zeros_like(rows)
    for slot in range(drafts.shape[1]):
        token = drafts[:, slot]
        its_turn = (parents[:, slot] == node) & (token >= 0)
        passes = its_turn & (uniforms[:, slot] * q[rows, slot, token] < current[rows, token])
        left = (current - q[:, slot]).clamp(min=0)
        if takes_off_rejected:
            shrinks = its_turn & ~passes & (left.sum(1) > 0)
            current = torch.where(shrinks[:, None], left / left.sum(1, keepdim=True), current)
        emitted[rows[passes], depth[passes]] = token[passes]
        current = torch.where(passes[:, None], p[:, slot + 1], current)
        node, depth = torch.where(passes, slot, node), depth + passes
    emitted[rows, depth] = by_running_sum(current, uniforms[:, -1])
    return emitted


def greedy_only(p, q, drafts):
    accepted = leading(drafts == p[:, :-1].argmax(2), drafts)
    return laid_out(drafts, accepted, row_at(p, accepted).argmax(1))


def resamples_with_its_own_coins(p, q, drafts, *, uniforms):
    """Only its accepting coins are passed in, so it can be neither swept nor asked twice."""
    accepted = leading(
        uniforms[:, :-1].log() < (chosen(p, drafts) / chosen(q, drafts)).log(), drafts
    )
    return laid_out(drafts, accepted, torch.multinomial(residual(p, q, drafts, accepted), 1))


def with_its_own_coins(p, q, drafts):
    """It has no `num_drafts`, and stops at the first -1."""
    return token_rule(p, q, drafts, num_drafts=None, uniforms=torch.rand(p.shape[:2]).to(p.device))


def block_rule_from_3_drafts(p, q, drafts, *, num_drafts, seeds, positions):
    """Each request's own count decides. The batch's largest would break `isolation`."""
    by_block = block_rule(p, q, drafts, num_drafts=num_drafts, seeds=seeds, positions=positions)
    coins = hashed_coins(seeds, positions, p.shape[1])
    by_token = token_rule(p, q, drafts, num_drafts=num_drafts, uniforms=coins)
    return torch.where(num_drafts[:, None] >= 3, by_block, by_token)


def in_numpy(p, q, drafts, *, generator):
    uniforms = generator.random(p.shape[:2], np.float32)
    p, q, drafts, uniforms = (torch.from_numpy(one.copy()) for one in (p, q, drafts, uniforms))
    return token_rule(p, q, drafts, num_drafts=None, uniforms=uniforms).numpy()


def plain_sampling(logits, **parameters):
    """The probabilities of `[requests, slots, vocab]` logits, under each request's parameters."""
    slots = logits.shape[1]
    of_rows = {
        name: value.repeat_interleave(slots) if torch.is_tensor(value) else value
        for name, value in parameters.items()
    }
    return scaled(logits.flatten(0, 1), **of_rows).softmax(1).unflatten(0, (-1, slots))


def from_logits(target_logits, draft_probs, drafts, *, temperature, top_k, top_p, min_p):
    filters = {"top_k": top_k, "top_p": top_p, "min_p": min_p}
    p = plain_sampling(target_logits, temperature=temperature, **filters)
    # A greedy request follows one of its maxima, however many tie.
    best = torch.zeros_like(p).scatter(2, p.nan_to_num(0).argmax(2, keepdim=True), 1)
    is_greedy = torch.as_tensor(temperature, device=p.device).reshape(-1, 1, 1) == 0
    return with_its_own_coins(torch.where(is_greedy, best, p), draft_probs, drafts)


def from_both_logits(target_logits, draft_logits, drafts, *, temperature, top_k):
    """It takes one setting for the whole batch."""
    q = plain_sampling(draft_logits, temperature=float(temperature) or 1.0, top_k=top_k)
    filters = {"top_k": top_k, "top_p": None, "min_p": None}
    return from_logits(target_logits, q, drafts, temperature=temperature, **filters)
