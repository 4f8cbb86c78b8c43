"""Speculative cases: chosen requests under extreme coins, and whole distributions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, one_in, several
from maskcheck.batch.strategy import cases_from, stages_of
from maskcheck.contracts.draws.axes.from_logits import INPUT
from maskcheck.contracts.draws.axes.power import DRAWS, POWER
from maskcheck.contracts.draws.axes.speculative import AXES, DRAFTS, GREEDY, PADDING
from maskcheck.contracts.draws.case.limits import in_batches
from maskcheck.contracts.draws.case.speculative import (
    KEYWORDS,
    Listed,
    Request,
    Sampled,
    SpeculativeCase,
    Swept,
    Table,
    probabilities,
)
from maskcheck.contracts.draws.strategy import coins
from maskcheck.contracts.draws.strategy.coins import LAST_COIN
from maskcheck.kit import Scope, Stage
from maskcheck.oracle.keep_mask import Params
from maskcheck.oracle.speculative import Model, Tokens, chain, proposal

Kind = Literal["listed", "rare-coins", "wide", "swept", "sampled", "deep"]

_SHARES: Mapping[Kind, float] = {
    "listed": 0.44,
    "rare-coins": 0.35,
    "swept": 0.06,
    "sampled": 0.11,
    "wide": 0.03,
    "deep": 0.01,
}
_TREES = ((-1, -1), (-1, -1, 0), (-1, 0, 0), (-1, -1, 1), (-1, -1, 0, 1), (-1, -1, 0, 0, 1, 2))
_WIDTHS = (1025, 4097, 8193, 32_000, 65_570, 151_936)
SHALLOW = 64
"""A shallow case makes this many times fewer requests than a deep one."""
_VOCABULARIES = {1: (3,), 2: (3, 2, 4), 3: (2, 3)}
"""By the number of drafts. A distribution lists every sequence, so a longer chain gets 2 tokens."""


def _parents(choose: Chooser, scope: Scope, lengths: Sequence[int]) -> Tokens:
    if DRAFTS.may_branch(scope) and choose((True, True, False)):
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


def _listed(choose: Chooser, scope: Scope) -> SpeculativeCase:
    parents, quick = _parents(choose, scope, (1, 2, 2, 3, 3, 4, 8)), not POWER.is_none(scope)
    models, k = _models(choose, choose((2, 3, 3, 4, 6)), parents), len(parents)
    # Batches on both sides of the sizes at which kernels change path, if there is time.
    count = choose((1, 2, 2, 3, 3, 4, *((5, 9, 33, 130) if quick else ())))
    requests = []
    for _ in range(min(count, 9)):
        length = choose((k, k, *range(k + 1))) if PADDING.may_pad(scope) else k
        requests.append(
            Request(
                _drafts(choose, models["draft"], parents, length),
                tuple(choose((0.5, 0.125, 0.875, 0.0, LAST_COIN, 0.25)) for _ in range(k + 1)),
                seed=choose(range(2**16)),
                position=choose((0, 1, 255, 70_000)),
                greedy=GREEDY.is_mixed(scope) and choose((False, False, True)),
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


def padded(live: Sequence[float], before: int, after: int) -> tuple[float, ...]:
    return (*[0.0] * before, *probabilities(live), *[0.0] * after)


def raised(row: tuple[float, ...], token: int, steps: int) -> tuple[float, ...]:
    """The row with one probability larger by some steps of float32, and no other changed."""
    value = np.float32(row[token])
    return (*row[:token], float(value + steps * np.spacing(value)), *row[token + 1 :])


def with_a_short_sum(row: tuple[float, ...]) -> tuple[float, ...]:
    """A float32 softmax often leaves its largest value one step low: that of [0, 2] does."""
    return raised(row, row.index(max(row)), -1)


def one_request(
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


def _under_rare_coins(choose: Chooser, scope: Scope) -> SpeculativeCase:
    """One request, with masked tokens at the ends of the row, where a draw that fails lands."""
    parents = _parents(choose, scope, (1, 1, 2))
    k, siblings = len(parents), max(map(parents.count, parents))
    count = max(siblings, choose((2, 2, 3, 7, 12, 13, 25, 64)))
    live = choose(([1.0] * count, [1.0] * count, [2.0, 15.0] * count, [1e-4, 1.0] * count))[:count]
    if count <= 3 and choose((True, False)):
        live = [float(choose(range(1, 100))) for _ in live]
    before = choose((1, 0))
    target = draft = padded(live, before, choose((1, 1, 0)))
    if count <= 3 and choose((True, False)):
        target = draft = with_a_short_sum(target)
    style = choose(("equal", "nearly equal", "nearly equal", "flat"))
    if style == "flat":
        draft = probabilities([1.0] * len(target))
    drafts = _drafts(choose, (draft,), parents, k)
    if style == "nearly equal" and target[drafts[0]] < 0.99:
        draft = raised(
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
    return one_request(target, draft, drafts, uniforms, seeds, generator_seed, **more)


def sweep(num_drafts: tuple[int, ...], scope: Scope) -> Swept:
    """Fine and in few calls for a quick target; coarse and in few requests for a slow one."""
    quick = POWER.most_draws(scope) >= DRAWS["0.04"]
    return Swept(num_drafts, 20, 4) if quick else Swept(num_drafts, 12, 1)


def _for_a_distribution(choose: Chooser, kind: Kind, scope: Scope) -> SpeculativeCase:
    most = POWER.most_draws(scope)
    small = kind == "deep" or (kind == "swept" and most < DRAWS["0.04"])
    parents = _parents(choose, scope, (2, 2, 1) if small else (2, 1, 2, 3, 3, 4))
    k = len(parents)
    tokens = choose((2,) if small and k > 1 else _VOCABULARIES.get(k, (2,)))
    counts: tuple[int, ...] = (k,)
    if PADDING.may_pad(scope) and kind != "deep":
        counts = choose(((k,), (k,), (k - 1, k), (k, 0), (k - 1,)))
    if kind == "swept":
        return SpeculativeCase(plan=sweep(counts, scope), **_models(choose, tokens, parents))
    batch, calls = in_batches(most if kind == "deep" else max(8, most // SHALLOW))
    plan = Sampled(counts, batch, calls, position=choose((0, 1, 70_000)))
    return SpeculativeCase(plan=plan, **_models(choose, tokens, parents))


def _setting(choose: Chooser, case: SpeculativeCase) -> Params:
    """A filter that would cut a possible token is left out when the case is fitted."""
    most_possible = max(sum(map(bool, row)) for row in case.target)
    return Params(
        temperature=choose((1.0, 0.5, 2.0, 0.75, 1.25)),
        top_k=choose((None, most_possible)),
        top_p=choose((None, None, 0.875, 0.96875)),
        min_p=choose((None, None, 0.0625, 0.125)),
    )


def _draw_case(choose: Chooser, kind: Kind, scope: Scope) -> SpeculativeCase | None:
    if kind == "rare-coins":
        case = _under_rare_coins(choose, scope)
    elif kind == "listed":
        case = _listed(choose, scope)
    elif kind == "wide":
        case = _in_a_wide_vocabulary(choose, _listed(choose, scope))
    else:
        case = _for_a_distribution(choose, kind, scope)
    if INPUT.is_logits(scope):
        case = case.but(sampling=tuple(_setting(choose, case) for _ in range(choose((1, 3)))))
    if kind == "listed" and one_in(choose, 8):
        case = case.but(views=True)
    return AXES.fit(case, scope)


def stages(scope: Scope) -> list[Stage[SpeculativeCase]]:
    left_out = set()
    if "uniforms" not in scope.keywords:
        left_out.add("swept")
    if POWER.is_none(scope):
        left_out |= {"sampled", "deep"}
    if GREEDY.is_always(scope):
        left_out |= {"swept", "sampled", "deep"}
    shares = {kind: share for kind, share in _SHARES.items() if kind not in left_out}
    return stages_of(_draw_case, shares)(scope)


def speculative_cases(
    kind: Kind = "listed",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = KEYWORDS,
) -> st.SearchStrategy[SpeculativeCase]:
    """`kind` is "listed", "rare-coins" or "wide" for chosen requests, or else "swept", "sampled" or
    "deep" for a whole distribution."""
    return cases_from(_draw_case, kind, AXES.scope(domain, keywords))
