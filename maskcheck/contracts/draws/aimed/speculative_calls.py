"""Fixed speculative cases for the ways in which an engine calls a verifier: with padding, on
views, step after step, from logits, and at size."""

from collections.abc import Iterator

from maskcheck.contracts.draws.axes.effort import FEWEST_WIDE_DRAWS, WIDE_DRAWS
from maskcheck.contracts.draws.axes.from_logits import INPUT
from maskcheck.contracts.draws.axes.power import POWER
from maskcheck.contracts.draws.case.limits import REAL_WIDTH, WIDTHS, calls_for, wide_batch
from maskcheck.contracts.draws.case.speculative import (
    Listed,
    Request,
    Sampled,
    SpeculativeCase,
    Table,
    probabilities,
)
from maskcheck.kit import Scope
from maskcheck.oracle.keep_mask import Params
from maskcheck.oracle.speculative import chain

_ODD_BATCH = 1001
"""What the requests take in turn then falls on another row in each call."""


def _table(*weights: tuple[float, ...]) -> Table:
    return tuple(map(probabilities, weights))


# Each row allows other tokens, so a row or a draft that is read from the wrong place shows.
_TARGET, _DRAFT = _table((3, 2, 0), (0, 2, 3), (2, 0, 3)), _table((0, 3, 2), (2, 3, 0), (3, 0, 2))


def as_engines_call(scope: Scope) -> Iterator[SpeculativeCase]:
    yield from _listed()
    if POWER.is_none(scope):
        return
    yield from _over_several_calls()
    if INPUT.parameters(scope):
        yield from _under_sampling_parameters()
    # On these rows, both accepting too often and resampling wrongly move a quarter of the mass.
    for batch, calls in POWER.at_each_batch_size(scope):
        plan = Sampled((2,), batch, calls)
        yield SpeculativeCase(_table((1, 1)), _table((31, 1)), chain(2), plan, seed=batch)
    if draws := WIDE_DRAWS.draws(scope):
        yield from _at_a_real_vocabulary(draws)


def _listed() -> Iterator[SpeculativeCase]:
    # Every draft passes, and so would a -1 that is read as the first or the last token.
    flat = _table((1, 1))
    padded = tuple(Request((1,) * (n % 3), (0.125,) * 3, seed=n) for n in range(9))
    yield SpeculativeCase(flat, flat, chain(2), Listed(padded))

    drafts = ((1, 0), (2, 1), (1, 2), (2, 2))
    coins = ((0.125, 0.25, 0.875), (0.875, 0.5, 0.125), (0.25, 0.875, 0.5))
    for greedy in (False, True):
        requests = tuple(
            Request(drafts[n % 4], coins[n % 3], n, 7 * n, greedy and n % 2 == 0) for n in range(12)
        )
        yield SpeculativeCase(_TARGET, _DRAFT, chain(2), Listed(requests), views=not greedy)


def _over_several_calls() -> Iterator[SpeculativeCase]:
    # The draft is certain, so nothing but the verifier's coins makes two answers differ.
    steps = Sampled((1,), _ODD_BATCH, calls=16, same_seeds=True)
    yield SpeculativeCase(_table((2, 1, 1)), _table((1, 0, 0)), chain(1), steps)
    for counts, views in (((2, 1), False), ((2, 1), True), ((2,), True)):
        plan = Sampled(counts, _ODD_BATCH, calls=4)
        yield SpeculativeCase(_TARGET, _DRAFT, chain(2), plan, views=views)


def _under_sampling_parameters() -> Iterator[SpeculativeCase]:
    # Each filter cuts the third token of every row, and would cut the second if it were too eager.
    filters = (Params(top_k=2), Params(top_p=0.75), Params(min_p=0.25))
    together = Params(0.75, top_k=2, top_p=0.875, min_p=0.125)
    for sampling in (*((one,) for one in (*filters, together)), filters):
        for counts in ((2,), (2, 1)):
            plan = Sampled(counts, _ODD_BATCH, calls=2)
            yield SpeculativeCase(_TARGET, _DRAFT, chain(2), plan, sampling=sampling)
    # A temperature moves a lopsided row the most.
    target, draft = _table((7, 1), (1, 7)), _table((2, 1), (1, 3))
    cold, hot = Params(0.25), Params(2.0)
    for sampling in ((cold,), (hot,), (cold, Params(), hot)):
        plan = Sampled((2,), _ODD_BATCH, calls=16)
        yield SpeculativeCase(target, draft, chain(2), plan, sampling=sampling)
    plan = Sampled((2, 1), _ODD_BATCH, calls=16)
    yield SpeculativeCase(target, draft, chain(2), plan, sampling=(cold, Params(), hot))


def _at_a_real_vocabulary(draws: int) -> Iterator[SpeculativeCase]:
    """The cheapest come first, since a finding on a large case is hardly shrunk."""

    def on_a_heavy_tail(width: int) -> SpeculativeCase:
        # A narrower row gets a sixteenth of the values, but never fewer requests.
        requests = max(draws, draws * REAL_WIDTH // (16 * width))
        plan = Sampled((1,), wide_batch(width), calls_for(requests, wide_batch(width)))
        models = _table((1, 3, 6)), _table((7, 1, 2))
        return SpeculativeCase(*models, chain(1), plan, width=width, bins="ranks")

    narrow, middling, *real = WIDTHS
    yield from map(on_a_heavy_tail, (narrow, middling))
    # A target that sorts each row has time for just one case at a real vocabulary.
    is_slow = draws == FEWEST_WIDE_DRAWS
    width = middling if is_slow else REAL_WIDTH
    few = Sampled((2,), batch=2, calls=32)
    wide = SpeculativeCase(_table((1, 4)), _table((1, 4)), chain(2), few, width=width)
    # Every draft passes, so the last token comes from the target's own row: mostly from its tail.
    yield wide.but(bins="ranks", sampling=(Params(0.5),))
    # The second draft is mostly rejected, for a token of the last few blocks.
    target, draft = _table((1, 0), (1, 7)), _table((1, 0), (7, 1))
    yield wide.but(target=target, draft=draft, bins="blocks", plan=Sampled((2,), 1, 64))
    # Two tokens hold all the mass, so a verifier that does not use q accepts most drafts too.
    yield wide.but(ids=(3, width - 1))
    yield from map(on_a_heavy_tail, [REAL_WIDTH] if is_slow else real)
