"""Verifiers with one fault each, and correct ones."""

import torch

from suites.planted import Planted
from suites.sample.samplers import by_running_sum
from suites.speculative import verifiers
from suites.speculative.verifiers import chosen, hashed_coins, laid_out, leading, residual, row_at


def _right(p, q, drafts, uniforms):
    return verifiers.token_rule(p, q, drafts, num_drafts=None, uniforms=uniforms)


def _coins(p):
    return torch.rand(p.shape[:2], device=p.device)


def _accepted(p, q, drafts, uniforms):
    return leading(uniforms[:, :-1] * chosen(q, drafts) < chosen(p, drafts), drafts)


def _finished(p, q, drafts, accepted, uniforms):
    last = by_running_sum(residual(p, q, drafts, accepted), uniforms[:, -1])
    return laid_out(drafts, accepted, last)


def resamples_from_the_target(p, q, drafts, *, uniforms):
    accepted = _accepted(p, q, drafts, uniforms)
    return laid_out(drafts, accepted, by_running_sum(row_at(p, accepted), uniforms[:, -1]))


def draws_from_every_row_even_a_dead_one(p, q, drafts):
    torch.multinomial(p.flatten(0, 1), 1)
    return _right(p, q, drafts, _coins(p))


def leaves_out_the_last_column(p, q, drafts):
    return _right(p, q, drafts, _coins(p))[:, :-1]


def pads_with_zeros(p, q, drafts):
    return _right(p, q, drafts, _coins(p)).clamp(min=0)


def keeps_drafts_after_a_rejection(p, q, drafts):
    emitted = _right(p, q, drafts, _coins(p))
    return torch.where(emitted < 0, torch.nn.functional.pad(drafts, (0, 1), value=-1), emitted)


def gives_nothing_without_drafts(p, q, drafts, *, num_drafts):
    return _right(p, q, drafts, _coins(p)).masked_fill(num_drafts[:, None] == 0, -1)


def accepts_the_impossible_on_a_coin_of_0(p, q, drafts):
    """`<=` for `<`: wrong only for a uniform of exactly 0."""
    coins = _coins(p)
    accepted = leading(coins[:, :-1] * chosen(q, drafts) <= chosen(p, drafts), drafts)
    return _finished(
        p.nan_to_num(0) + 1e-30 * (p.nan_to_num(0).sum(2, keepdim=True) == 0),
        q,
        drafts,
        accepted,
        coins,
    )


def adds_an_epsilon_to_the_residual(p, q, drafts):
    accepted = _accepted(p, q, drafts, _coins(p))
    weights = residual(p, q, drafts, accepted)
    weights = weights / weights.sum(1, keepdim=True) + 1e-10
    return laid_out(drafts, accepted, torch.multinomial(weights, 1))


def empty_residual_gives_token_0(p, q, drafts, *, uniforms):
    accepted = _accepted(p, q, drafts, uniforms)
    emitted = _finished(p, q, drafts, accepted, uniforms)
    empty = (accepted < drafts.shape[1]) & (row_at(p, accepted) <= row_at(q, accepted)).all(1)
    return torch.where(empty[:, None], laid_out(drafts, accepted, accepted * 0), emitted)


def last_coin_falls_to_the_last_id(p, q, drafts, *, uniforms):
    accepted = _accepted(p, q, drafts, uniforms)
    weights = residual(p, q, drafts, accepted)
    running = (weights / weights.sum(1, keepdim=True)).cumsum(1)
    last = (running <= uniforms[:, -1:]).sum(1).clamp(max=p.shape[2] - 1)
    return laid_out(drafts, accepted, last)


def nan_after_an_impossible_draft_accepts_all(p, q, drafts, *, uniforms):
    emitted = _right(p, q, drafts, uniforms)
    poisoned = chosen(p, drafts).isnan().any(1, keepdim=True)
    return torch.where(poisoned, torch.nn.functional.pad(drafts, (0, 1)), emitted)


def bonus_comes_from_row_k_whatever_num_drafts(p, q, drafts, *, num_drafts):
    coins = _coins(p)
    accepted = _accepted(p, q, drafts, coins)
    bonus = torch.where(
        (accepted == num_drafts)[:, None], p[:, -1], residual(p, q, drafts, accepted)
    )
    return laid_out(drafts, accepted, by_running_sum(bonus, coins[:, -1]))


def greedy_requests_are_sampled_after_a_rejection(p, q, drafts, *, uniforms, greedy):
    matched = leading(drafts == p[:, :-1].argmax(2), drafts)
    accepted = torch.where(greedy, matched, _accepted(p, q, drafts, uniforms))
    return _finished(p, q, drafts, accepted, uniforms)


def one_coin_for_every_draft(p, q, drafts, *, seeds, positions):
    coins = hashed_coins(seeds, positions, 2)
    return _right(p, q, drafts, torch.cat([coins[:, :1].expand_as(drafts), coins[:, 1:]], 1))


def fourth_draft_reuses_the_third_coin(p, q, drafts):
    slots = torch.arange(p.shape[1], device=p.device)
    return _right(p, q, drafts, _coins(p)[:, slots - 1 * ((slots == 3) & (slots < slots[-1]))])


def has_coins_for_four_drafts(p, q, drafts):
    slots = torch.arange(p.shape[1], device=p.device)
    return _right(p, q, drafts, _coins(p)[:, slots.clamp(max=3).where(slots < slots[-1], slots)])


def puts_a_floor_under_q(p, q, drafts, *, uniforms):
    return _finished(p, q, drafts, _accepted(p, q.clamp(min=1e-5), drafts, uniforms), uniforms)


def greedy_never_accepts_the_last_draft(p, q, drafts):
    shorter = drafts.masked_fill(torch.arange(drafts.shape[1]) == drafts.shape[1] - 1, -1)
    return verifiers.greedy_only(p, q, shorter)


def resamples_with_the_coin_that_rejected(p, q, drafts, *, uniforms):
    accepted = _accepted(p, q, drafts, uniforms)
    return _finished(p, q, drafts, accepted, uniforms.gather(1, accepted[:, None]))


def bonus_comes_from_the_row_before(p, q, drafts):
    stale = torch.where((p[:, -2] > 0) & (p[:, -1] > 0), p[:, -2], p[:, -1])
    return _right(torch.cat([p[:, :-1], stale[:, None]], 1), q, drafts, _coins(p))


def accepts_a_thousandth_too_often(p, q, drafts, *, uniforms):
    """Too little for statistics. The thresholds show it."""
    return _finished(p, q, drafts, _accepted(p, q, drafts, uniforms * 0.999), uniforms)


def moves_a_hundredth_of_the_first_token(p, q, drafts):
    """0.01 in total variation at most, with no coins passed in."""
    top, where = p[:, 0].max(1, keepdim=True)
    first = p[:, 0] * (1 - 0.01 / (1 - top).clamp(min=1e-9)).clamp(min=0)
    first = first.scatter(1, where, (top + 0.01).clamp(max=1))
    return _right(torch.cat([first[:, None], p[:, 1:]], 1), q, drafts, _coins(p))


def second_token_leans_on_the_first(p, q, drafts):
    """Each place has the right distribution on its own. Only the two together are wrong."""
    if p.shape[1:] != (2, 2) and p.shape[1:] != (3, 2):
        return _right(p, q, drafts, _coins(p))
    # It never accepts past the first draft. Mass moves between tokens 0 and 1 in the second place,
    # one way after token 0 and the other way after token 1, by amounts that cancel.
    coins, first = _coins(p), drafts[:, :1]
    rows, kept = torch.arange(len(p)), torch.minimum(p[:, 0], q[:, 0])
    shift = 0.1 * kept.amin(1) / kept[rows, first[:, 0]].clamp(min=1e-9) * (1 - 2 * first[:, 0])
    second = p[:, 1] + torch.stack([shift, -shift], 1)
    bent = torch.stack(
        [p[:, 0], torch.where((p[:, 1] > 0.1).all(1, keepdim=True), second, p[:, 1])], 1
    )
    emitted = _right(bent, q[:, :1], first, coins[:, :2])
    return torch.nn.functional.pad(emitted, (0, drafts.shape[1] - 1), value=-1)


def n_gram_rejection_keeps_the_draft(p, q, drafts, *, uniforms):
    accepted = leading(uniforms[:, :-1] < chosen(p, drafts), drafts)
    return laid_out(drafts, accepted, by_running_sum(row_at(p, accepted), uniforms[:, -1]))


def rejected_siblings_are_not_taken_off(p, q, drafts, *, parents, uniforms):
    is_chain = bool((parents == torch.arange(-1, parents.shape[1] - 1)).all())
    return verifiers.tree_rule(
        p, q, drafts, parents=parents, uniforms=uniforms, takes_off_rejected=is_chain
    )


def never_accepts(p, q, drafts):
    """Lossless, and useless."""
    return laid_out(drafts, drafts[:, 0] * 0, by_running_sum(p[:, 0], _coins(p)[:, 0]))


def never_accepts_a_third_draft(p, q, drafts, *, uniforms):
    return _right(p, q, drafts.masked_fill(torch.arange(drafts.shape[1]) >= 2, -1), uniforms)


def stops_at_the_shortest_request(p, q, drafts, *, num_drafts, uniforms):
    too_far = torch.arange(drafts.shape[1]) >= num_drafts.min()
    return _right(p, q, drafts.masked_fill(too_far, -1), uniforms)


def hashes_the_requests_index(p, q, drafts, *, seeds, positions):
    offsets = positions * 65_537 + torch.arange(len(p))
    return _right(p, q, drafts, hashed_coins(seeds, offsets, p.shape[1]))


def two_requests_share_their_coins(p, q, drafts):
    return _right(p, q, drafts, _coins(p)[torch.arange(len(p)) // 2])


def _accepts_too(also, p, q, drafts, uniforms):
    passes = uniforms[:, :-1] * chosen(q, drafts) < chosen(p, drafts)
    accepted = leading(passes | (also & (chosen(p, drafts) > 0)), drafts)
    return _finished(p, q, drafts, accepted, uniforms)


def accepts_every_possible_draft_past_1024_columns(p, q, drafts, *, uniforms):
    return _accepts_too(p.shape[2] > 1024, p, q, drafts, uniforms)


def accepts_within_a_hundredth(p, q, drafts):
    is_close = (chosen(p, drafts) - chosen(q, drafts)).abs() < 0.01
    return _accepts_too(is_close, p, q, drafts, _coins(p))


def accepts_a_draft_whose_p_is_below_1e_5(p, q, drafts):
    return _accepts_too(chosen(p, drafts) < 1e-5, p, q, drafts, _coins(p))


def last_token_comes_from_the_top_1000(p, q, drafts):
    coins = _coins(p)
    accepted = _accepted(p, q, drafts, coins)
    weights, ids = residual(p, q, drafts, accepted).topk(min(1000, p.shape[2]))
    return laid_out(drafts, accepted, ids.gather(1, by_running_sum(weights, coins[:, -1])[:, None]))


def emits_a_wide_draft_off_by_one(p, q, drafts):
    emitted = _right(p, q, drafts, _coins(p))
    is_dense = p.shape[2] > 1024 and bool((p[:, 0] > 0).all())
    emitted[:, 0] ^= is_dense & (emitted[:, 1] >= 0) & (emitted[:, 0] < 1024)
    return emitted


def resamples_from_the_target_in_a_batch_of_1(p, q, drafts):
    verify = resamples_from_the_target if len(p) == 1 else _right
    return verify(p, q, drafts, uniforms=_coins(p))


def same_coins_in_every_call(p, q, drafts):
    coins = torch.rand(p.shape[:2], generator=torch.Generator().manual_seed(0))
    return _right(p, q, drafts, coins.to(p.device))


def same_coins_at_every_position(p, q, drafts, *, seeds, positions):
    return _right(p, q, drafts, hashed_coins(seeds, positions * 0, p.shape[1]))


def takes_padding_for_a_draft(p, q, drafts):
    return _right(p, q, drafts % p.shape[2], _coins(p))


def overwrites_the_padding(p, q, drafts):
    emitted = _right(p, q, drafts, _coins(p))
    drafts.clamp_(min=0)
    return emitted


def leaves_the_residual_in_draft_probs(p, q, drafts):
    emitted = _right(p, q, drafts, _coins(p))
    q.copy_((p[:, :-1] - q).clamp(min=0))
    return emitted


def takes_the_drafts_for_contiguous(p, q, drafts):
    if drafts.stride(0):
        drafts = drafts.as_strided(drafts.shape, (drafts.shape[1], 1))
    return _right(p, q, drafts, _coins(p))


def remembers_num_drafts_on_the_tensor(p, q, drafts, *, num_drafts):
    if not hasattr(num_drafts, "unused"):
        num_drafts.unused = torch.arange(drafts.shape[1]).to(p.device) >= num_drafts[:, None]
    return _right(p, q, drafts.clamp(min=0).masked_fill(num_drafts.unused, -1), _coins(p))


def bonus_token_skips_top_k(target_logits, q, drafts, *, top_k):
    p = verifiers.plain_sampling(target_logits, top_k=top_k)
    p[:, -1] = target_logits[:, -1].softmax(1)
    return _right(p, q, drafts, _coins(p))


def uses_the_first_requests_temperature(target_logits, q, drafts, *, temperature):
    first = temperature.where(temperature == 0, temperature[0].item() or 1.0)
    filters = dict.fromkeys(("top_k", "top_p", "min_p"))
    return verifiers.from_logits(target_logits, q, drafts, temperature=first, **filters)


def leaves_the_drafts_logits_unscaled(target_logits, draft_logits, drafts, *, temperature):
    filters = dict.fromkeys(("top_k", "top_p", "min_p"))
    q = draft_logits.softmax(2)
    return verifiers.from_logits(target_logits, q, drafts, temperature=temperature, **filters)


# These show only in the later stages of a search.
_COSTLY = {
    accepts_a_thousandth_too_often,
    accepts_the_impossible_on_a_coin_of_0,
    bonus_comes_from_the_row_before,
    last_coin_falls_to_the_last_id,
    moves_a_hundredth_of_the_first_token,
    never_accepts_a_third_draft,
    rejected_siblings_are_not_taken_off,
    resamples_with_the_coin_that_rejected,
}


def _faults(fails, *targets, **domain):
    options = {"domain": {key.replace("_", "-"): value for key, value in domain.items()}}
    return [
        Planted("speculative", target, fails, options=options, costly=target in _COSTLY)
        for target in targets
    ]


def _control(target, rule, costly=False, **domain):
    options = {"domain": {key.replace("_", "-"): value for key, value in domain.items()}}
    return Planted(
        "speculative", target, conventions={"rule": rule}, options=options, costly=costly
    )


PLANTED = [
    *_faults(
        "lossless",
        resamples_from_the_target,
        one_coin_for_every_draft,
        resamples_with_the_coin_that_rejected,
        bonus_comes_from_the_row_before,
        accepts_a_thousandth_too_often,
        moves_a_hundredth_of_the_first_token,
        second_token_leans_on_the_first,
    ),
    *_faults("lossless", n_gram_rejection_keeps_the_draft, draft_probs="none"),
    *_faults("lossless", rejected_siblings_are_not_taken_off, drafts="tree"),
    *_faults("runs", draws_from_every_row_even_a_dead_one),
    *_faults("input-unchanged", leaves_the_residual_in_draft_probs),
    *_faults("output", leaves_out_the_last_column),
    *_faults(
        "layout", pads_with_zeros, keeps_drafts_after_a_rejection, gives_nothing_without_drafts
    ),
    *_faults(
        "support",
        accepts_the_impossible_on_a_coin_of_0,
        adds_an_epsilon_to_the_residual,
        empty_residual_gives_token_0,
        last_coin_falls_to_the_last_id,
        nan_after_an_impossible_draft_accepts_all,
        bonus_comes_from_row_k_whatever_num_drafts,
    ),
    *_faults("support", greedy_requests_are_sampled_after_a_rejection, greedy="mixed"),
    *_faults("acceptance", never_accepts, never_accepts_a_third_draft),
    *_faults("acceptance", greedy_never_accepts_the_last_draft, greedy="always"),
    *(
        Planted("speculative", target, fails, aimed=True, costly=True)
        for target, fails in (
            (fourth_draft_reuses_the_third_coin, "lossless"),
            (has_coins_for_four_drafts, "lossless"),
            (puts_a_floor_under_q, "acceptance"),
            (accepts_every_possible_draft_past_1024_columns, "lossless"),
            (accepts_within_a_hundredth, "lossless"),
            (accepts_a_draft_whose_p_is_below_1e_5, "lossless"),
            (last_token_comes_from_the_top_1000, "lossless"),
            (emits_a_wide_draft_off_by_one, "layout"),
            (resamples_from_the_target_in_a_batch_of_1, "lossless"),
            (same_coins_in_every_call, "isolation"),
            (same_coins_at_every_position, "isolation"),
            (takes_padding_for_a_draft, "layout"),
            (overwrites_the_padding, "input-unchanged"),
            (takes_the_drafts_for_contiguous, "layout"),
            (remembers_num_drafts_on_the_tensor, "layout"),
            (bonus_token_skips_top_k, "support"),
            (uses_the_first_requests_temperature, "lossless"),
            (leaves_the_drafts_logits_unscaled, "lossless"),
        )
    ),
    *_faults(
        "isolation",
        stops_at_the_shortest_request,
        hashes_the_requests_index,
        two_requests_share_their_coins,
    ),
    _control(verifiers.token_rule, "token"),
    _control(verifiers.block_rule, "block", costly=True),
    _control(
        verifiers.draws_then_matches,
        "target-only",
        drafts="tree",
        greedy="mixed",
        draft_probs="any",
    ),
    _control(verifiers.block_rule_from_3_drafts, "token-then-block", costly=True),
    _control(verifiers.with_its_own_coins, "token", costly=True),
    _control(verifiers.in_numpy, "token", costly=True),
    _control(verifiers.from_logits, "token", costly=True),
    _control(verifiers.from_both_logits, "token", costly=True),
    _control(verifiers.tree_rule, "token", costly=True, drafts="tree"),
    _control(verifiers.resamples_with_its_own_coins, "token", costly=True),
    Planted("speculative", verifiers.greedy_only, options={"domain": {"greedy": "always"}}),
]
