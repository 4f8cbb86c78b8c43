"""Samplers with one fault each, and correct ones."""

import math
import random

import numpy as np
import torch

from suites.planted import Planted
from suites.sample import samplers
from suites.sample.samplers import by_running_sum, gumbel, scaled, token_hashes


def _coins(logits):
    return torch.rand(len(logits), device=logits.device)


def _draw(scores):
    return by_running_sum(scores.softmax(1), _coins(scores))


def _seeded(scores, seeds, positions):
    return (scores + gumbel(token_hashes(scores, seeds, positions))).argmax(1)


def keeps_one_past_top_k(logits, *, top_k):
    if top_k is not None:
        top_k = top_k + (top_k > 0)
    return _draw(scaled(logits, top_k=top_k))


def needs_a_row(logits):
    return torch.cat([_draw(scaled(part)) for part in logits.split(4096) if len(part)])


def returns_floats(logits):
    return _draw(scaled(logits)).float()


def returns_the_first_rows_token(logits):
    return _draw(scaled(logits))[:1]


def leaks_a_masked_token_once_in_10_000(logits):
    leak = (_coins(logits) < 1e-4) & logits.isinf().any(1)
    return torch.where(leak, logits.argmin(1), _draw(scaled(logits)))


def takes_token_0_on_a_coin_of_0(logits):
    """`<` for `<=`: wrong only for a uniform of exactly 0."""
    running = scaled(logits).softmax(1).double().cumsum(1)
    return (running < _coins(logits)[:, None] * running[:, -1:]).sum(1)


def runs_off_the_end_on_the_last_coin(logits):
    running = scaled(logits).softmax(1).cumsum(1)
    return (running <= _coins(logits)[:, None]).sum(1)


def clamps_the_last_coin_to_a_masked_token(logits):
    return runs_off_the_end_on_the_last_coin(logits).clamp(max=logits.shape[1] - 1)


def gumbel_of_a_zero_sinks_the_only_token(logits):
    scores = scaled(logits)
    return (scores - (-torch.rand_like(scores).log()).log()).argmax(1)


def race_divides_zero_by_zero(logits):
    probs = scaled(logits).softmax(1)
    return (probs / -(1 - torch.rand_like(probs)).log()).argmax(1)


def largest_hash_gives_infinite_noise(logits, *, seeds, positions):
    uniforms = token_hashes(logits, seeds, positions).double() / (2**32 - 1)
    return (scaled(logits) - (-uniforms.log()).log()).argmax(1)


def adds_an_epsilon_before_multinomial(logits):
    return torch.multinomial(scaled(logits).softmax(1) + 1e-12, 1)


def takes_the_log_of_clamped_probabilities(logits):
    scores = scaled(logits).softmax(1).clamp(min=1e-10).log()
    return (scores - torch.empty_like(scores).exponential_().log()).argmax(1)


def cuts_to_an_epsilon_and_not_to_0(logits, *, min_p):
    is_cut = scaled(logits, min_p=min_p).isinf() & logits.isfinite()
    return torch.multinomial(scaled(logits).softmax(1).masked_fill(is_cut, 1e-10), 1)


def draws_in_float16(logits):
    """On a CPU, torch rounds a tiny coin to 0, and 0 / 0 then wins."""
    probs = scaled(logits).softmax(1)
    return torch.multinomial(probs.half() if logits.dtype == torch.float16 else probs, 1)


def _on_the_host(logits, epsilon=0.0):
    return scaled(logits).softmax(1).double().cpu() + epsilon


def adds_an_epsilon_before_numpys_gumbel(logits):
    scores = _on_the_host(logits, 1e-11).log() + torch.tensor(np.random.gumbel(size=logits.shape))
    return scores.argmax(1).to(logits.device)


def adds_an_epsilon_before_pythons_coin(logits):
    coins = torch.tensor([random.random() for _ in logits], dtype=torch.float64)
    return by_running_sum(_on_the_host(logits, 1e-12), coins).to(logits.device)


def numpys_coin_passes_a_float32_sum(logits):
    coins = torch.tensor(np.random.rand(len(logits), 1))
    return (_on_the_host(logits).cumsum(1) <= coins).sum(1).to(logits.device)


def ids_wrap_at_16_bits(logits):
    return _draw(scaled(logits)) & 0xFFFF


def uses_the_first_rows_top_p(logits, *, top_p):
    return _draw(scaled(logits, top_p=top_p[:1] if torch.is_tensor(top_p) else top_p))


def greedy_only_if_the_whole_batch_is(logits, *, temperature):
    t = torch.as_tensor(temperature)
    return _draw(scaled(logits, t if (t == 0).all() else torch.where(t == 0, 1, t)))


def greedy_is_a_low_temperature(logits, *, temperature):
    t = torch.as_tensor(temperature)
    return _draw(scaled(logits, torch.where(t == 0, 1e-3, t)))


def moves_a_hundredth_to_the_top_token(logits):
    """Exactly 0.01 in total variation, or all that the other tokens have if that is less."""
    probs = scaled(logits).softmax(1)
    top, where = probs.max(1, keepdim=True)
    rest = (1 - top).clamp(min=1e-9)
    probs = probs * (1 - 0.01 / rest).clamp(min=0)
    return by_running_sum(probs.scatter(1, where, (top + 0.01).clamp(max=1)), _coins(logits))


def divides_by_the_temperature_twice(logits, *, temperature):
    return _draw(scaled(scaled(logits, temperature), temperature))


def does_not_renormalise_after_top_k(logits, *, top_k):
    """What the cut took away goes to the top token."""
    probs = scaled(logits).softmax(1) * scaled(logits, top_k=top_k).isfinite()
    lost = (1 - probs.sum(1, keepdim=True)).clamp(min=0)
    return by_running_sum(probs.scatter_add(1, probs.argmax(1, keepdim=True), lost), _coins(logits))


def drops_the_token_that_reaches_top_p(logits, *, top_p):
    scores = scaled(logits, top_p=top_p)
    was_cut = (scores.isinf() & logits.isfinite()).any(1, keepdim=True)
    lowest = scores.masked_fill(scores.isinf(), 0).amin(1, keepdim=True)
    return _draw(scores.masked_fill(was_cut & (scores == lowest) & (lowest < 0), -math.inf))


def top_k_off_means_1024(logits, *, temperature, top_k, top_p):
    k = torch.as_tensor(0 if top_k is None else top_k, device=logits.device)
    return _draw(scaled(logits, temperature, top_k=k.where(k > 0, 1024), top_p=top_p))


def ranks_8192_tokens_at_most(logits):
    return _draw(scaled(logits, top_k=8192))


def a_top_k_past_32_keeps_one_too_few(logits, *, top_k):
    if top_k is not None:
        top_k = top_k - 1 * ((top_k > 32) & (top_k < logits.shape[1]))
    return _draw(scaled(logits, top_k=top_k))


def noise_in_bfloat16_starves_rare_tokens(logits):
    scores = scaled(logits)
    uniforms = torch.rand_like(scores).bfloat16().float().clamp(2**-8, 1 - 2**-8)
    return (scores - (-uniforms.log()).log()).argmax(1)


def gumbel_with_the_wrong_sign(logits):
    scores = scaled(logits)
    return (scores + torch.empty_like(scores).exponential_().clamp(min=1e-30).log()).argmax(1)


def skips_the_last_part_block(logits):
    scores, whole = scaled(logits), logits.shape[1] // 16 * 16
    if whole:
        scores[:, whole:] -= 50
    return _draw(scores)


def one_coin_for_two_rows(logits):
    coins = _coins(logits)[torch.arange(len(logits)) // 2]
    return by_running_sum(scaled(logits).softmax(1), coins)


def seeds_its_generator_in_every_call(logits):
    coins = torch.rand(len(logits), generator=torch.Generator().manual_seed(0))
    return by_running_sum(scaled(logits).softmax(1), coins.to(logits.device))


def noise_repeats_every_1024_rows(logits):
    coins = _coins(logits)[torch.arange(len(logits)) % 1024]
    return by_running_sum(scaled(logits).softmax(1), coins)


def ignores_the_position(logits, *, seeds, positions):
    return _seeded(scaled(logits), seeds, positions * 0)


def adds_the_position_to_the_seed(logits, *, seeds, positions):
    return _seeded(scaled(logits), seeds + positions, positions * 0)


def hashes_the_rows_index(logits, *, seeds, positions):
    return _seeded(scaled(logits), seeds, positions * 65_537 + torch.arange(len(logits)))


def ignores_its_seeds(logits, *, seeds):
    return _draw(scaled(logits))


def noise_follows_the_rank_if_any_row_is_cut(logits, *, top_k, seeds, positions):
    scores = scaled(logits, top_k=top_k)
    if not (scores.isinf() & logits.isfinite()).any():
        return _seeded(scores, seeds, positions)
    ranked, order = scores.sort(dim=1, descending=True, stable=True)
    return order.gather(1, _seeded(ranked, seeds, positions)[:, None])


def takes_the_argmax_past_32768_columns(logits):
    return logits.argmax(1) if logits.shape[1] > 32_768 else _draw(scaled(logits))


def takes_the_argmax_of_a_wide_row_under_top_k(logits, *, top_k):
    scores = scaled(logits, top_k=top_k)
    was_cut = (scores.isinf() & logits.isfinite()).any()
    return scores.argmax(1) if was_cut and logits.shape[1] > 100_000 else _draw(scores)


def never_draws_8_nats_down(logits):
    scores = scaled(logits)
    return _draw(scores.masked_fill(scores < -8, -math.inf))


def chooses_a_block_by_its_best_token(logits):
    scores = scaled(logits)
    if logits.shape[1] <= 65_536:
        return _draw(scores)
    blocks = torch.nn.functional.pad(scores, (0, -scores.shape[1] % 4096), value=-math.inf)
    blocks = blocks.unflatten(1, (-1, 4096))
    block = _draw(blocks.amax(2))
    return block * 4096 + _draw(blocks[torch.arange(len(blocks)), block])


def _sharper_if(is_so, logits):
    return _draw(scaled(logits, 0.25 if is_so else 1.0))


def is_sharper_on_one_row(logits):
    return _sharper_if(len(logits) == 1, logits)


def is_sharper_from_129_to_256_rows(logits):
    return _sharper_if(128 < len(logits) <= 256, logits)


def overwrites_a_temperature_of_0(logits, *, temperature):
    tokens = _draw(scaled(logits, temperature))
    if torch.is_tensor(temperature):
        temperature[temperature == 0] = 1
    return tokens


def overwrites_a_top_k_that_is_off(logits, *, top_k):
    if torch.is_tensor(top_k):
        top_k[top_k < 0] = 0
    return _draw(scaled(logits, top_k=top_k))


def advances_the_callers_positions(logits, *, seeds, positions):
    tokens = _seeded(scaled(logits), seeds, positions)
    positions += 1
    return tokens


def remembers_top_k_on_the_tensor(logits, *, top_k):
    if torch.is_tensor(top_k):
        top_k.first = top_k = getattr(top_k, "first", top_k.clone())
    return _draw(scaled(logits, top_k=top_k))


def takes_the_temperatures_for_contiguous(logits, *, temperature):
    if torch.is_tensor(temperature) and temperature.stride(0):
        temperature = temperature.as_strided(temperature.shape, (1,))
    return _draw(scaled(logits, temperature))


def own_noise_is_0_three_times_in_10_to_the_8(logits):
    return samplers.race_with_its_own_generator(logits, floor=0.0)


# These show only in the later stages of a search.
_COSTLY = {
    clamps_the_last_coin_to_a_masked_token,
    gumbel_of_a_zero_sinks_the_only_token,
    ids_wrap_at_16_bits,
    largest_hash_gives_infinite_noise,
    moves_a_hundredth_to_the_top_token,
    noise_in_bfloat16_starves_rare_tokens,
    noise_repeats_every_1024_rows,
    race_divides_zero_by_zero,
    runs_off_the_end_on_the_last_coin,
    skips_the_last_part_block,
}


def _faults(fails, *targets):
    return [Planted("sample", target, fails, costly=target in _COSTLY) for target in targets]


def _aimed(fails, *targets):
    return [Planted("sample", target, fails, aimed=True, costly=True) for target in targets]


def _control(target, order, k_ties, p_ties, costly=True, **options):
    conventions = {"order": order, "top-k-ties": k_ties, "top-p-ties": p_ties}
    if k_ties == "all":  # At top_k 1, draws from a whole tie could as well be a random argmax.
        del conventions["top-k-ties"]
    return Planted("sample", target, conventions=conventions, options=options, costly=costly)


PLANTED = [
    *_faults(
        "support",
        keeps_one_past_top_k,
        leaks_a_masked_token_once_in_10_000,
        takes_token_0_on_a_coin_of_0,
        runs_off_the_end_on_the_last_coin,
        clamps_the_last_coin_to_a_masked_token,
        gumbel_of_a_zero_sinks_the_only_token,
        race_divides_zero_by_zero,
        largest_hash_gives_infinite_noise,
        ids_wrap_at_16_bits,
        uses_the_first_rows_top_p,
    ),
    *_aimed(
        "support",
        adds_an_epsilon_before_multinomial,
        takes_the_log_of_clamped_probabilities,
        cuts_to_an_epsilon_and_not_to_0,
        draws_in_float16,
        adds_an_epsilon_before_numpys_gumbel,
        adds_an_epsilon_before_pythons_coin,
        numpys_coin_passes_a_float32_sum,
        remembers_top_k_on_the_tensor,
        own_noise_is_0_three_times_in_10_to_the_8,
    ),
    *_aimed(
        "distribution",
        top_k_off_means_1024,
        ranks_8192_tokens_at_most,
        a_top_k_past_32_keeps_one_too_few,
        takes_the_argmax_past_32768_columns,
        takes_the_argmax_of_a_wide_row_under_top_k,
        never_draws_8_nats_down,
        chooses_a_block_by_its_best_token,
        is_sharper_on_one_row,
        takes_the_temperatures_for_contiguous,
        is_sharper_from_129_to_256_rows,
    ),
    *_aimed("input-unchanged", overwrites_a_temperature_of_0, overwrites_a_top_k_that_is_off),
    *_faults("input-unchanged", advances_the_callers_positions),
    *_faults("runs", needs_a_row),
    *_faults("output", returns_floats, returns_the_first_rows_token),
    *_faults("greedy", greedy_only_if_the_whole_batch_is, greedy_is_a_low_temperature),
    *_faults(
        "distribution",
        moves_a_hundredth_to_the_top_token,
        divides_by_the_temperature_twice,
        does_not_renormalise_after_top_k,
        drops_the_token_that_reaches_top_p,
        noise_in_bfloat16_starves_rare_tokens,
        gumbel_with_the_wrong_sign,
        skips_the_last_part_block,
    ),
    *_faults(
        "independent",
        one_coin_for_two_rows,
        seeds_its_generator_in_every_call,
        noise_repeats_every_1024_rows,
        ignores_the_position,
        adds_the_position_to_the_seed,
    ),
    *_faults(
        "seeded", hashes_the_rows_index, ignores_its_seeds, noise_follows_the_rank_if_any_row_is_cut
    ),
    _control(samplers.multinomial, "min-p-first", "all", "split", costly=False),
    _control(samplers.hashed_gumbel, "min-p-first", "all", "split"),
    _control(samplers.running_sum_after_a_pivot, "sequential", "all", "all"),
    _control(samplers.race_with_shuffled_ties, "joint", "split", "split"),
    _control(
        samplers.rejection_from_probs, "joint", "all", "all", domain={"input": "probabilities"}
    ),
    Planted("sample", samplers.temperature_last, conventions={"temperature": "last"}, costly=True),
    Planted("sample", samplers.race_with_its_own_generator, costly=True),
    Planted("sample", samplers.numpy_gumbel),
]
