"""Verifies a chain of draft tokens, so that what is emitted follows the target model."""

import math
from typing import Any

import torch

from maskcheck.fast import _draw
from maskcheck.fast._arguments import describe
from maskcheck.fast._backends import (
    Backend,
    check_backend,
    choose_backend,
    is_plain_memory,
    kernels,
)
from maskcheck.fast._draw import COIN_BITS, NO_TOKEN, UNIFORM_BITS, Integers, Stream
from maskcheck.fast._mass import weight_bits
from maskcheck.fast._operators import never_traced


@never_traced
def verify_drafts(
    target_probs: torch.Tensor,
    draft_probs: torch.Tensor | None,
    draft_tokens: torch.Tensor,
    *,
    num_drafts: Integers | None = None,
    uniforms: torch.Tensor | None = None,
    seeds: Integers | None = None,
    positions: Integers | None = None,
    greedy: torch.Tensor | None = None,
    generator: torch.Generator | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """The accepted drafts and one more token, as int64 `[requests, k + 1]`, with -1 after the last.

    `target_probs` is `[requests, k + 1, vocab]`, `draft_probs` is `[requests, k, vocab]`, and
    `draft_tokens` is `[requests, k]`. Pass None for drafts that have no probabilities (n-gram).
    A request's drafts end at its `num_drafts`, or at its first -1. A request that is marked in
    `greedy` follows the target's first maximum.

    A draft x is accepted with probability min(1, p(x) / q(x)). The coins are `uniforms`,
    `[requests, k + 1]` with the last column for the final token; or else come from `seeds` and
    the `positions` of the first drafts; or else from `generator`, or from torch's own.
    """
    _check_shapes(target_probs, draft_probs, draft_tokens, uniforms, greedy)
    check_backend(backend)
    if backend == "triton":
        verified: torch.Tensor = kernels("_triton.speculative").verify_drafts(
            target_probs, draft_probs, draft_tokens,
            num_drafts, uniforms, seeds, positions, greedy, generator,
        )  # fmt: skip
        return verified
    (requests, k), device = draft_tokens.shape, target_probs.device
    vocab, drafts = target_probs.shape[2], draft_tokens.long()
    counts = (
        None if num_drafts is None else _draw.per_row("num_drafts", num_drafts, requests, device)
    )
    if drafts.numel() and int(drafts.max()) >= vocab and (_used(drafts, counts) >= vocab).any():
        raise ValueError(f"draft_tokens must be below the vocabulary size, {vocab}")
    seeded = _draw.read_seeds(seeds, positions, requests, device) if uniforms is None else None

    tensors = (target_probs, draft_probs, drafts, uniforms, greedy)
    if choose_backend(backend, target_probs) == "numba" and all(map(_suits_numba, tensors)):
        keys = seeded or (_coins(requests, k, device, uniforms, None, generator), None)
        emitted: torch.Tensor = kernels("_numba.speculative").verify_drafts(
            target_probs, draft_probs, drafts, counts, greedy, *keys
        )
        return emitted
    coins, drafts = _coins(requests, k, device, uniforms, seeded, generator), _used(drafts, counts)
    verified = torch.empty_like(coins)
    for chunk in _draw.row_chunks(requests, vocab, device):
        given = (target_probs, draft_probs, drafts, coins, greedy)
        parts: list[Any] = [None if tensor is None else tensor[chunk].detach() for tensor in given]
        verified[chunk] = _verify_chunk(*parts)
    return verified


def _suits_numba(tensor: torch.Tensor | None) -> bool:
    """The kernel reads memory, as float32, and two float64 maxima may be equal in that."""
    return tensor is None or (is_plain_memory(tensor) and tensor.dtype != torch.float64)


def _used(drafts: torch.Tensor, counts: torch.Tensor | None) -> torch.Tensor:
    """The drafts, with NO_TOKEN past the end of each request's."""
    used = drafts >= 0
    if counts is not None:
        used &= torch.arange(drafts.shape[1], device=drafts.device) < counts[:, None]
    return drafts.masked_fill(used.long().cumprod(1) == 0, NO_TOKEN)


def _verify_chunk(
    target_probs: torch.Tensor,
    draft_probs: torch.Tensor | None,
    drafts: torch.Tensor,
    coins: torch.Tensor,
    greedy: torch.Tensor | None,
) -> torch.Tensor:
    (requests, k), device = drafts.shape, target_probs.device
    slots = torch.arange(k + 1, device=device)
    used, drafts = drafts >= 0, drafts.clamp(min=0)
    p = _of_drafts(target_probs[:, :k], drafts)
    q = 1.0 if draft_probs is None else _of_drafts(draft_probs, drafts)
    # Left to itself, the product would take torch's default dtype.
    uniform = (coins[:, :k] >> (COIN_BITS - UNIFORM_BITS)).float() * 2.0**-UNIFORM_BITS
    passes = uniform < p / q  # The strict test never accepts p = 0.
    if greedy is not None:
        best = torch.stack([_first_maxima(probs) for probs in target_probs.unbind(1)], 1)
        passes = torch.where(greedy[:, None], drafts == best[:, :k], passes)
    accepted = (passes & used).long().cumprod(1).sum(1)

    last_slot = torch.arange(requests, device=device), accepted
    last_row = _as_weights(target_probs[last_slot])
    weights = _residual(last_row, draft_probs, drafts, accepted, rejected=accepted < used.sum(1))
    last = _draw.draw(weights.mul_(2.0 ** weight_bits(weights.shape[1])).long(), coins[:, k])
    if greedy is not None:
        last = torch.where(greedy, best[last_slot], last)
    emitted = torch.nn.functional.pad(drafts, (0, 1))
    emitted.masked_fill_(slots > accepted[:, None], NO_TOKEN)
    return emitted.scatter_(1, accepted[:, None], last[:, None])


def _as_weights(probs: torch.Tensor) -> torch.Tensor:
    """A finite float32 copy, in which a negative or NaN probability is 0."""
    # -0.0 survives the clamp, and p / -0.0 would be negative.
    return probs.detach().float().nan_to_num(0).clamp_(min=0).abs_()


def _of_drafts(probs: torch.Tensor, drafts: torch.Tensor) -> torch.Tensor:
    return _as_weights(probs.gather(2, drafts[..., None])[..., 0])


def _first_maxima(probs: torch.Tensor) -> torch.Tensor:
    """Each row's first maximum, or `NO_TOKEN` if no probability is above 0."""
    # Torch ranks NaN above every number.
    largest, tokens = probs.nan_to_num(0, posinf=math.inf).max(1)
    return tokens.masked_fill_(largest <= 0, NO_TOKEN)


def _coins(
    requests: int,
    k: int,
    device: torch.device,
    uniforms: torch.Tensor | None,
    seeded: tuple[torch.Tensor, torch.Tensor] | None,
    generator: torch.Generator | None,
) -> torch.Tensor:
    """`[requests, k + 1]`: a coin for each draft, and then one for the final token."""
    if uniforms is not None:
        scaled = uniforms.detach().float().nan_to_num(0).clamp(0, 1) * 2.0**COIN_BITS
        return scaled.long().clamp_(max=(1 << COIN_BITS) - 1)
    if seeded is None:
        return _draw.random_coins((requests, k + 1), device, generator)
    seed, first = (values[:, None] for values in seeded)
    accepting = _draw.seeded_coins(seed, first + torch.arange(k, device=device), Stream.ACCEPT)
    # The next step starts past the last coin that decided anything here, so none is used twice.
    return torch.cat([accepting, _draw.seeded_coins(seed, first, Stream.RESAMPLE)], dim=1)


def _residual(
    target: torch.Tensor,
    draft_probs: torch.Tensor | None,
    drafts: torch.Tensor,
    accepted: torch.Tensor,
    rejected: torch.Tensor,
) -> torch.Tensor:
    """The weights of the final token, scaled to a largest of 1: max(p - q, 0) after a rejection."""
    weights = target
    if drafts.shape[1]:
        requests = torch.arange(len(drafts), device=drafts.device)
        slot = accepted.clamp(max=drafts.shape[1] - 1)
        if draft_probs is None:
            residual = target.scatter(1, drafts[requests, slot, None], 0.0)
        else:
            proposed = _as_weights(draft_probs[requests, slot])
            residual = (target - proposed).clamp_(min=0)
        # Where p and q differ only by rounding, a rejection can leave nothing. Then p stands.
        usable = rejected & (residual.amax(1) > 0)
        weights = torch.where(usable[:, None], residual, target)
    largest = weights.amax(1, keepdim=True)
    return weights / largest.masked_fill_(largest == 0, 1)


def _check_shapes(
    target_probs: torch.Tensor,
    draft_probs: torch.Tensor | None,
    draft_tokens: torch.Tensor,
    uniforms: torch.Tensor | None,
    greedy: torch.Tensor | None,
) -> None:
    is_tensor = isinstance(target_probs, torch.Tensor)
    if not is_tensor or target_probs.dim() != 3 or 0 in target_probs.shape[1:]:
        raise ValueError(
            "target_probs must be a tensor of shape [requests, k + 1, vocab], "
            f"got {describe(target_probs)}"
        )
    requests, slots, vocab = target_probs.shape
    floats = (torch.float32, torch.float16, torch.bfloat16, torch.float64)
    for name, value, shape, dtypes in (
        ("target_probs", target_probs, [requests, slots, vocab], floats),
        ("draft_probs", draft_probs, [requests, slots - 1, vocab], floats),
        ("draft_tokens", draft_tokens, [requests, slots - 1], (torch.int64, torch.int32)),
        ("uniforms", uniforms, [requests, slots], (torch.float32,)),
        ("greedy", greedy, [requests], (torch.bool,)),
    ):
        if value is None and name != "draft_tokens":
            continue
        if not (
            isinstance(value, torch.Tensor) and list(value.shape) == shape and value.dtype in dtypes
        ):
            raise ValueError(
                f"{name} must be a tensor of {' or '.join(map(str, dtypes))} and of shape {shape}, "
                f"got {describe(value)}"
            )
