"""Fixed speculative cases: extreme random numbers, epsilons and long chains of drafts."""

from collections.abc import Iterator

from maskcheck.contracts.draws.aimed.speculative_calls import as_engines_call
from maskcheck.contracts.draws.axes.power import POWER
from maskcheck.contracts.draws.case.limits import in_batches
from maskcheck.contracts.draws.case.speculative import (
    MAX_DRAFTS_IN_A_LAW,
    Sampled,
    SpeculativeCase,
    probabilities,
)
from maskcheck.contracts.draws.strategy import coins
from maskcheck.contracts.draws.strategy.coins import LAST_COIN
from maskcheck.contracts.draws.strategy.speculative import (
    SHALLOW,
    one_request,
    padded,
    raised,
    sweep,
    with_a_short_sum,
)
from maskcheck.kit import Scope
from maskcheck.oracle.speculative import chain

_LONG = 4
"""A case with a long chain of drafts makes this many times fewer requests than a deep one."""


def aimed_cases(scope: Scope) -> Iterator[SpeculativeCase]:
    yield from _under_rare_coins()
    yield from _distributions(scope)
    yield from _on_close_rows(scope)
    yield from as_engines_call(scope)


def _under_rare_coins() -> Iterator[SpeculativeCase]:
    zero, last = coins.TRITON_ZERO[0], coins.TRITON_LAST[0]
    zero_seed, last_seed = coins.TORCH_ZERO[0], coins.TORCH_LAST[0]
    # An impossible draft under a coin of 0, whatever the rows after it hold.
    for dead_rows in ("valid", "zeros", "nan"):
        rows = (0.0, 1.0), (0.5, 0.5)
        yield one_request(*rows, (0, 1), (0.0,) * 3, zero, zero_seed, dead_rows=dead_rows)
    # The last coin rejects a draft for rounding alone, or passes a running sum that rounds down.
    for count in (2, 12, 25, 41):
        row = padded([1.0] * count, 1, 1)
        for draft_row in (row, raised(row, 1, 2)):
            yield one_request(row, draft_row, (1,), (LAST_COIN,) * 2, last, last_seed)
        yield one_request(row, row, (1,), (0.0, LAST_COIN), zero, coins.TORCH_LAST[1])
    # The same for a rare draft, whose excess is lost in the rounding of the other probability.
    row = padded([1e-4, 1.0], 1, 1)
    yield one_request(row, raised(row, 1, 64), (1,), (LAST_COIN,) * 2, last, last_seed)
    # Siblings that hold all the mass, whose sum may fall short of the last coin.
    for weights in ((1, 3), (2, 15)):
        row, tree = with_a_short_sum(padded(weights, 0, 1)), {"parents": (-1, -1)}
        yield one_request(row, row, (0, 1), (LAST_COIN,) * 3, last, last_seed, **tree)
    # An epsilon on the impossible tokens shows when the final draw gives one a rare coin. Each two
    # coins that were tossed before that draw move it a token down, so the possible ones lie above.
    before = coins.TORCH_UPSET.favoured + 1
    row, flat = padded([0.0, 1.0], before, 0), padded([1.0, 1.0], before, 0)
    for k in (1, 2):
        for token in (before, before + 1):  # Rejected for certain, and accepted for certain.
            uniforms = (0.5,) * k + (0.0,)
            yield one_request(row, flat, (token,) * k, uniforms, zero, coins.TORCH_UPSET.seed)
    # An epsilon on q, or a floor under it, rejects a rare draft that the target likes better.
    rare = probabilities((2e-6, 1)), probabilities((1e-6, 1))
    for coin in (0.125, 0.875):
        yield one_request(*rare, (0,), (coin, coin), (0, 0), 0)


def _distributions(scope: Scope) -> Iterator[SpeculativeCase]:
    # Rows that differ in every state, and that leave both acceptance and rejection likely.
    target = tuple(probabilities(weights) for weights in ((2, 3), (3, 1), (1, 2)))
    draft = tuple(probabilities(weights) for weights in ((3, 1), (1, 1), (2, 1)))
    if not POWER.is_none(scope):
        most = POWER.most_draws(scope)
        yield SpeculativeCase(target, draft, chain(2), Sampled((2,), *in_batches(most)))
        shallow = in_batches(most // SHALLOW, smallest=2)  # A request for each number of drafts.
        yield SpeculativeCase(target, draft, chain(4), Sampled((4, 3), *shallow))
        yield SpeculativeCase(target, draft, chain(3), sweep((3,), scope))
        # Most drafts are accepted, so the last ones are reached often enough to be judged.
        for k in (4, MAX_DRAFTS_IN_A_LAW):
            long_run = Sampled((k,), *in_batches(most // _LONG))
            yield SpeculativeCase(((0.5, 0.5),), ((0.75, 0.25),), chain(k), long_run)
    wider = (probabilities((2, 3, 4)), probabilities((3, 1, 1))), (probabilities((5, 2, 1)),)
    yield SpeculativeCase(*wider, chain(1), sweep((1,), scope))
    yield SpeculativeCase(*wider, (-1, -1), sweep((2,), scope))


def _on_close_rows(scope: Scope) -> Iterator[SpeculativeCase]:
    """A verifier that takes close rows for equal never rejects, where a few rejections are due."""
    for weights, fewer in (((497, 503), 16), ((4995, 5005), 2)):
        models = (probabilities(weights),), ((0.5, 0.5),)
        yield SpeculativeCase(*models, chain(1), sweep((1,), scope))
        if not POWER.is_none(scope):
            plan = Sampled((1,), *in_batches(POWER.most_draws(scope) // fewer))
            yield SpeculativeCase(*models, chain(1), plan)
