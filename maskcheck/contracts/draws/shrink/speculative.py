"""Simpler speculative cases, for shrinking."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from maskcheck.batch.shrink import without_runs
from maskcheck.contracts.draws.case.limits import WIDTHS
from maskcheck.contracts.draws.case.speculative import (
    Listed,
    Request,
    Sampled,
    SpeculativeCase,
    Swept,
    Table,
    probabilities,
)
from maskcheck.oracle.keep_mask import Params
from maskcheck.oracle.speculative import chain

Changes = Iterator[dict[str, Any]]


def simpler(case: SpeculativeCase) -> Iterator[SpeculativeCase]:
    steps = (_fewer_requests, _plainer_setting, _fewer_slots, _fewer_states, _fewer_tokens)
    for step in (*steps, _plainer_coins, _plainer_rows):
        for changes in step(case):
            # A change may leave a draft that the draft model cannot propose.
            with contextlib.suppress(ValueError):
                if (changed := case.but(**changes)) != case:
                    yield changed


def _fewer_requests(case: SpeculativeCase) -> Changes:
    plan = case.plan
    if isinstance(plan, Listed):
        for kept in without_runs(len(plan.requests)):
            yield {"plan": Listed(tuple(plan.requests[index] for index in kept))}
        return
    for count in plan.num_drafts:
        yield {"plan": replace(plan, num_drafts=(count,))}
    if isinstance(plan, Sampled):
        # Big steps, so that a statistical finding seldom ends at the edge of its test.
        yield {"plan": replace(plan, batch=len(plan.num_drafts), calls=1)}
        yield {"plan": replace(plan, calls=min(plan.calls, 4))}
        yield {"plan": replace(plan, batch=plan.batch // 16)}
        yield {"plan": replace(plan, position=0)}
        yield {"plan": replace(plan, same_seeds=False)}


def _plainer_setting(case: SpeculativeCase) -> Changes:
    yield {"width": None, "ids": None, "bins": None}
    if case.bins:
        yield from ({"width": width} for width in WIDTHS if width < case.vocab)
    yield {"views": False}
    yield {"sampling": ()}
    for setting in case.sampling:
        yield {"sampling": (setting,)}
    for name, off in vars(Params()).items():
        yield {"sampling": tuple(replace(setting, **{name: off}) for setting in case.sampling)}
    yield {"dead_rows": "valid"}
    yield {"with_probs": True}
    yield {"parents": chain(case.k)}
    yield {"seed": 0}
    if case.dead_rows == "nan":
        yield {"dead_rows": "zeros"}


def _fewer_slots(case: SpeculativeCase) -> Changes:
    for k in range(1, case.k):
        if isinstance(case.plan, Listed):
            requests = tuple(
                replace(one, drafts=one.drafts[:k], uniforms=(*one.uniforms[:k], one.uniforms[-1]))
                for one in case.plan.requests
            )
            yield {"parents": case.parents[:k], "plan": Listed(requests)}
        else:
            counts = tuple(dict.fromkeys(min(count, k) for count in case.plan.num_drafts))
            yield {"parents": case.parents[:k], "plan": replace(case.plan, num_drafts=counts)}


def _fewer_states(case: SpeculativeCase) -> Changes:
    for target, draft in zip(case.target, case.draft, strict=False):
        yield {"target": (target,), "draft": (draft,)}
    for name, table in (("target", case.target), ("draft", case.draft)):
        for row in table:
            yield {name: (row,)}
        yield {name: table[:-1]}


def _fewer_tokens(case: SpeculativeCase) -> Changes:
    for kept in without_runs(case.tokens):
        # A row may be left with no weight, or a request without its draft.
        with contextlib.suppress(ValueError):
            plan = case.plan
            if isinstance(plan, Listed):
                plan = Listed(tuple(_renumbered(one, kept) for one in plan.requests))
            yield {
                "target": _columns(case.target, kept),
                "draft": _columns(case.draft, kept),
                "ids": case.ids and tuple(case.ids[column] for column in kept),
                "plan": plan,
            }


def _columns(table: Table, kept: Sequence[int]) -> Table:
    return tuple(probabilities([row[column] for column in kept]) for row in table)


def _renumbered(request: Request, kept: Sequence[int]) -> Request:
    return replace(request, drafts=tuple(kept.index(token) for token in request.drafts))


def _plainer_coins(case: SpeculativeCase) -> Changes:
    if not isinstance(case.plan, Listed) or len(case.plan.requests) > 4:
        return
    requests = case.plan.requests
    for index, one in enumerate(requests):
        plainer = [replace(one, greedy=False), replace(one, seed=0, position=0)]
        plainer.append(replace(one, uniforms=(0.5,) * len(one.uniforms)))
        for slot in range(len(one.uniforms)):
            coins = (*one.uniforms[:slot], 0.5, *one.uniforms[slot + 1 :])
            plainer.append(replace(one, uniforms=coins))
        for other in plainer:
            yield {"plan": Listed((*requests[:index], other, *requests[index + 1 :]))}


def _plainer_rows(case: SpeculativeCase) -> Changes:
    """A row becomes flat over the tokens that it allows."""
    for name, table in (("target", case.target), ("draft", case.draft)):
        for index, row in enumerate(table):
            flat = probabilities([float(p > 0) for p in row])
            yield {name: (*table[:index], flat, *table[index + 1 :])}


def readable(case: SpeculativeCase, broken: str) -> Iterator[SpeculativeCase]:
    """A sweep works out a distribution from thresholds. A reader can only count answers."""
    if not isinstance(case.plan, Swept) or broken not in ("lossless", "acceptance"):
        yield case
        return
    for batch in (1000, 50_000):
        with contextlib.suppress(ValueError):  # It is too large a case.
            yield replace(case, plan=Sampled(case.plan.num_drafts, batch, calls=2))
