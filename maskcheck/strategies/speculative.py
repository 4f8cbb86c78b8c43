"""Speculative cases: chosen requests under extreme coins, and whole distributions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from maskcheck.cases import power
from maskcheck.cases.speculative import (
    MAX_DRAFTS_IN_A_LAW,
    Listed,
    Request,
    Sampled,
    SpeculativeCase,
    Swept,
    Table,
    probabilities,
    within,
)
from maskcheck.oracle.speculative import Model, Tokens, chain, proposal
from maskcheck.strategies import coins
from maskcheck.strategies.choices import Chooser, chooser, one_in, several
from maskcheck.strategies.coins import LAST_COIN
from maskcheck.strategies.domains import Keys
from maskcheck.strategies.sample import POWER

Family = Literal["listed", "rare-coins", "wide", "swept", "sampled", "deep"]

DOMAIN: Keys = {
    "drafts": (("chain", "tree"), "tree: drafts may branch, as `parents` says"),
    "draft-probs": (("given", "none", "any"), "none: draft_probs is None, as for n-gram drafts"),
    "greedy": (
        ("never", "mixed", "always"),
        "mixed: some requests are marked in `greedy`; always: every request is greedy",
    ),
    "dead-rows": (("any", "valid"), "any: rows after an impossible draft may be all 0 or NaN"),
    "power": POWER,
}
_TREES = ((-1, -1), (-1, -1, 0), (-1, 0, 0), (-1, -1, 1), (-1, -1, 0, 1), (-1, -1, 0, 0, 1, 2))
_WIDTHS = (1025, 4097, 8193, 32_000, 65_570, 151_936)
_SHALLOW = 64
"""A shallow case makes this many times fewer requests than a deep one."""
_LONG = 4
"""The same for a case with a long chain of drafts."""


def _parents(choose: Chooser, domain: Mapping[str, str], lengths: Sequence[int]) -> Tokens:
    if domain["drafts"] == "tree" and choose((True, True, False)):
        return choose([tree for tree in _TREES if len(tree) <= max(2, *lengths)])
    return chain(choose(lengths))


def _table(choose: Chooser, tokens: int, states: int, weights: Sequence[int], least: int) -> Table:
    """Rows of small whole weights, each with `least` tokens that are possible."""
    rows = []
    for _ in range(states):
        row = [choose(weights) for _ in range(tokens)]
        while sum(map(bool, row)) < least:
            row[choose([column for column, weight in enumerate(row) if not weight])] = 1
        rows.append(probabilities(row))
    return tuple(rows)


def _models(choose: Chooser, tokens: int, parents: Tokens) -> dict[str, Any]:
    states, siblings = choose((1, 3, 2, 3, 4)), max(map(parents.count, parents))
    target = _table(choose, tokens, states, (1, 2, 0, 3, 5, 1), least=1)
    draft = _table(choose, tokens, states, (1, 2, 3, 5, 0, 1), least=siblings)
    if siblings == 1 and one_in(choose, 8):
        draft = target
    return {
        "target": target,
        "draft": draft,
        "parents": parents,
        "with_probs": choose((True, False)),
        "dead_rows": choose(("valid", "zeros", "nan")),
        "seed": choose(range(2**16)),
    }


def _drafts(choose: Chooser, draft: Table, parents: Tokens, count: int) -> Tokens:
    model, drafts = Model(draft), list[int]()
    for _ in range(count):
        drafts.append(choose([x for x, q in enumerate(proposal(model, parents, drafts)) if q]))
    return tuple(drafts)


def _listed(
    choose: Chooser, domain: Mapping[str, str], keywords: frozenset[str]
) -> SpeculativeCase:
    parents, quick = _parents(choose, domain, (1, 2, 2, 3, 3, 4, 8)), domain["power"] != power.NONE
    models, k = _models(choose, choose((2, 3, 3, 4, 6)), parents), len(parents)
    # Batches on both sides of the sizes at which kernels change path, if there is time.
    count = choose((1, 2, 2, 3, 3, 4, *((5, 9, 33, 130) if quick else ())))
    requests = []
    for _ in range(min(count, 9)):
        length = choose((k, k, *range(k + 1))) if "num_drafts" in keywords else k
        requests.append(
            Request(
                _drafts(choose, models["draft"], parents, length),
                tuple(choose((0.5, 0.125, 0.875, 0.0, LAST_COIN, 0.25)) for _ in range(k + 1)),
                seed=choose(range(2**16)),
                position=choose((0, 1, 255, 70_000)),
                greedy=domain["greedy"] == "mixed" and choose((False, False, True)),
            )
        )
    return SpeculativeCase(plan=Listed(tuple((requests * count)[:count])), **models)


def _in_a_wide_vocabulary(choose: Chooser, case: SpeculativeCase) -> SpeculativeCase:
    assert isinstance(case.plan, Listed)
    width = choose(_WIDTHS)
    block = 1 << (width - 1).bit_length() - 1
    edges = sorted({0, 1, 31, 32, 1023, 1024, width // 3, block - 1, block, width - 2, width - 1})
    ids = several(choose, edges, case.tokens)
    return case.but(width=width, ids=tuple(ids), plan=Listed(case.plan.requests[:2]))


def _padded(live: Sequence[float], before: int, after: int) -> tuple[float, ...]:
    return (*[0.0] * before, *probabilities(live), *[0.0] * after)


def _raised(row: tuple[float, ...], token: int, steps: int) -> tuple[float, ...]:
    """The row with one probability larger by some steps of float32, and no other changed."""
    value = np.float32(row[token])
    return (*row[:token], float(value + steps * np.spacing(value)), *row[token + 1 :])


def _with_a_short_sum(row: tuple[float, ...]) -> tuple[float, ...]:
    """A float32 softmax often leaves its largest value one step low: that of [0, 2] does."""
    return _raised(row, row.index(max(row)), -1)


def _one_request(
    target: tuple[float, ...],
    draft: tuple[float, ...],
    drafts: Tokens,
    uniforms: tuple[float, ...],
    seed_and_position: tuple[int, int],
    generator_seed: int,
    **more: Any,
) -> SpeculativeCase:
    plan = Listed((Request(drafts, uniforms, *seed_and_position),))
    more = {"parents": chain(len(drafts)), **more}
    return SpeculativeCase((target,), (draft,), plan=plan, seed=generator_seed, **more)


def _under_rare_coins(choose: Chooser, domain: Mapping[str, str]) -> SpeculativeCase:
    """One request, with masked tokens at the ends of the row, where a draw that fails lands."""
    parents = _parents(choose, domain, (1, 1, 2))
    k, siblings = len(parents), max(map(parents.count, parents))
    count = max(siblings, choose((2, 2, 3, 7, 12, 13, 25, 64)))
    live = choose(([1.0] * count, [1.0] * count, [2.0, 15.0] * count, [1e-4, 1.0] * count))[:count]
    if count <= 3 and choose((True, False)):
        live = [float(choose(range(1, 100))) for _ in live]
    before = choose((1, 0))
    target = draft = _padded(live, before, choose((1, 1, 0)))
    if count <= 3 and choose((True, False)):
        target = draft = _with_a_short_sum(target)
    style = choose(("equal", "nearly equal", "nearly equal", "flat"))
    if style == "flat":
        draft = probabilities([1.0] * len(target))
    drafts = _drafts(choose, (draft,), parents, k)
    if style == "nearly equal" and target[drafts[0]] < 0.99:
        draft = _raised(
            target, drafts[0], choose((1, 2, 4) if target[drafts[0]] > 0.01 else (4, 64))
        )
    # The first coin is most often the last one of its range, which rejects a draft for rounding.
    first = choose((LAST_COIN, LAST_COIN, 0.0))
    uniforms = (first, *(choose((LAST_COIN, 0.0, LAST_COIN)) for _ in range(k)))
    if first:
        seeds, generator_seed = choose(coins.TRITON_LAST), choose((0, 0, 0, 1, 2))
        generator_seed = coins.TORCH_LAST[generator_seed]
    else:
        seeds, generator_seed = choose(coins.rare_seeds(before)), choose(coins.TORCH_ZERO)
    more = {"parents": parents, "dead_rows": choose(("valid", "zeros", "nan"))}
    return _one_request(target, draft, drafts, uniforms, seeds, generator_seed, **more)


def sweep(num_drafts: tuple[int, ...], domain: Mapping[str, str]) -> Swept:
    """Fine and in few calls for a quick target; coarse and in few requests for a slow one."""
    quick = power.most_draws(domain) >= power.DRAWS["0.04"]
    return Swept(num_drafts, 20, 4) if quick else Swept(num_drafts, 12, 1)


def _law(
    choose: Chooser, family: Family, domain: Mapping[str, str], keywords: frozenset[str]
) -> SpeculativeCase:
    most = power.most_draws(domain)
    small = family == "deep" or (family == "swept" and most < power.DRAWS["0.04"])
    parents = _parents(choose, domain, (2, 2, 1) if small else (2, 1, 2, 3, 3, 4))
    k = len(parents)
    tokens = choose({1: (3,), 2: (2,) if small else (3, 2, 4), 3: (2, 3)}.get(k, (2,)))
    counts: tuple[int, ...] = (k,)
    if "num_drafts" in keywords and family != "deep":
        counts = choose(((k,), (k,), (k - 1, k), (k, 0), (k - 1,)))
    if family == "swept":
        return SpeculativeCase(plan=sweep(counts, domain), **_models(choose, tokens, parents))
    batch, calls = power.in_batches(most if family == "deep" else max(8, most // _SHALLOW))
    plan = Sampled(counts, batch, calls, position=choose((0, 1, 70_000)))
    return SpeculativeCase(plan=plan, **_models(choose, tokens, parents))


def _draw(
    draw: st.DrawFn, family: Family, domain: Mapping[str, str], keywords: frozenset[str]
) -> SpeculativeCase:
    choose = chooser(draw)
    if family == "rare-coins":
        case = _under_rare_coins(choose, domain)
    elif family == "listed":
        case = _listed(choose, domain, keywords)
    elif family == "wide":
        case = _in_a_wide_vocabulary(choose, _listed(choose, domain, keywords))
    else:
        case = _law(choose, family, domain, keywords)
    return within(case, domain, keywords) or reject()


def speculative_cases(
    family: Family, domain: Mapping[str, str], keywords: frozenset[str]
) -> st.SearchStrategy[SpeculativeCase]:
    return st.composite(_draw)(family, domain, keywords)


def aimed_cases(domain: Mapping[str, str]) -> Iterator[SpeculativeCase]:
    """Cases for every seed. The caller leaves out those that the target does not take."""
    zero, last = coins.TRITON_ZERO[0], coins.TRITON_LAST[0]
    zero_seed, last_seed = coins.TORCH_ZERO[0], coins.TORCH_LAST[0]
    # An impossible draft under a coin of 0, whatever the rows after it hold.
    for dead_rows in ("valid", "zeros", "nan"):
        rows = (0.0, 1.0), (0.5, 0.5)
        yield _one_request(*rows, (0, 1), (0.0,) * 3, zero, zero_seed, dead_rows=dead_rows)
    # The last coin rejects a draft for rounding alone, or passes a running sum that rounds down.
    for count in (2, 12, 25, 41):
        row = _padded([1.0] * count, 1, 1)
        for draft_row in (row, _raised(row, 1, 2)):
            yield _one_request(row, draft_row, (1,), (LAST_COIN,) * 2, last, last_seed)
        yield _one_request(row, row, (1,), (0.0, LAST_COIN), zero, coins.TORCH_LAST[1])
    # The same for a rare draft, whose excess is lost in the rounding of the other probability.
    row = _padded([1e-4, 1.0], 1, 1)
    yield _one_request(row, _raised(row, 1, 64), (1,), (LAST_COIN,) * 2, last, last_seed)
    # Siblings that hold all the mass, whose sum may fall short of the last coin.
    for weights in ((1, 3), (2, 15)):
        row, tree = _with_a_short_sum(_padded(weights, 0, 1)), {"parents": (-1, -1)}
        yield _one_request(row, row, (0, 1), (LAST_COIN,) * 3, last, last_seed, **tree)
    # An epsilon on the impossible tokens shows when the final draw gives one a rare coin. Each two
    # coins that were tossed before that draw move it a token down, so the possible ones lie above.
    before = coins.TORCH_UPSET.favoured + 1
    row, flat = _padded([0.0, 1.0], before, 0), _padded([1.0, 1.0], before, 0)
    for k in (1, 2):
        for token in (before, before + 1):  # Rejected for certain, and accepted for certain.
            uniforms = (0.5,) * k + (0.0,)
            yield _one_request(row, flat, (token,) * k, uniforms, zero, coins.TORCH_UPSET.seed)
    # An epsilon on q, or a floor under it, rejects a rare draft that the target likes better.
    rare = probabilities((2e-6, 1)), probabilities((1e-6, 1))
    for coin in (0.125, 0.875):
        yield _one_request(*rare, (0,), (coin, coin), (0, 0), 0)

    # Rows that differ in every state, and that leave both acceptance and rejection likely.
    target = tuple(probabilities(weights) for weights in ((2, 3), (3, 1), (1, 2)))
    draft = tuple(probabilities(weights) for weights in ((3, 1), (1, 1), (2, 1)))
    if domain["power"] != power.NONE:
        most = power.most_draws(domain)
        yield SpeculativeCase(target, draft, chain(2), Sampled((2,), *power.in_batches(most)))
        shallow = power.in_batches(most // _SHALLOW)
        yield SpeculativeCase(target, draft, chain(4), Sampled((4, 3), *shallow))
        yield SpeculativeCase(target, draft, chain(3), sweep((3,), domain))
        # Most drafts are accepted, so the last ones are reached often enough to be judged.
        for k in (4, MAX_DRAFTS_IN_A_LAW):
            long_run = Sampled((k,), *power.in_batches(most // _LONG))
            yield SpeculativeCase(((0.5, 0.5),), ((0.75, 0.25),), chain(k), long_run)
    wider = (probabilities((2, 3, 4)), probabilities((3, 1, 1))), (probabilities((5, 2, 1)),)
    yield SpeculativeCase(*wider, chain(1), sweep((1,), domain))
    yield SpeculativeCase(*wider, (-1, -1), sweep((2,), domain))
