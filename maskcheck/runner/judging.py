"""Judging under conventions that may not be settled, and settling them."""

import itertools
from collections.abc import Iterator
from typing import Any

from maskcheck.contracts.base import RUNS, Contract, Failure, Mishap, Scope
from maskcheck.runner.hosts import Host
from maskcheck.runner.options import Conventions, ordinary


def _combinations(conventions: Conventions) -> Iterator[dict[str, str]]:
    for values in itertools.product(*conventions.values()):
        yield dict(zip(conventions, values, strict=True))


def _failures(
    contract: Contract[Any], case: Any, outcome: Any, scope: Scope, under: dict[str, str]
) -> list[Failure]:
    return [
        f for f in contract.judge(case, outcome, scope, under) if f.property in scope.properties
    ]


def judge(
    contract: Contract[Any], case: Any, outcome: Any, scope: Scope, conventions: Conventions
) -> list[Failure]:
    """The failures of an outcome that is wrong under every remaining convention."""
    if isinstance(outcome, Mishap):
        failure = Failure(RUNS.name, outcome.sentence, outcome.details, kind=outcome.kind)
        return [failure] if RUNS.name in scope.properties else []
    verdicts, moot = [], contract.moot(case)
    for under in _combinations({k: v[:1] if k in moot else v for k, v in conventions.items()}):
        verdicts.append(_failures(contract, case, outcome, scope, under))
        if not verdicts[-1]:
            return []
    mildest = min(verdicts, key=len)
    always = set.intersection(*({f.property for f in verdict} for verdict in verdicts))
    return [failure for failure in mildest if failure.property in always] or mildest


def infer(contract: Contract[Any], host: Host, scope: Scope, pinned: Conventions) -> Conventions:
    """The values of each convention that explain the target's answers to the probes best."""
    conventions = {k: pinned.get(k, option.values) for k, option in contract.conventions.items()}
    remaining, scope = list(_combinations(conventions)), ordinary(contract, scope)
    for probe in contract.probes:
        if len(remaining) == 1 or host.lost:
            break
        if (case := contract.adapt(probe, scope)) is None:
            continue
        if isinstance(outcome := host.call(case, scope), Mishap):
            continue
        # A fault that has nothing to do with conventions adds the same count under each.
        counts = [len(_failures(contract, case, outcome, scope, under)) for under in remaining]
        remaining = [under for under, n in zip(remaining, counts, strict=True) if n == min(counts)]
    return {key: tuple(dict.fromkeys(under[key] for under in remaining)) for key in conventions}
