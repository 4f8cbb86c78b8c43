"""Judging under conventions that may not be settled, and settling them."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from maskcheck.errors import CannotCheck, OwnError, unknown
from maskcheck.kit import RUNS, Fault, Power, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner.options import OpenConventions, without_strict
from maskcheck.runner.workers.hosts import Host


@dataclass(frozen=True)
class Ruling:
    """What a contract's judge said of one outcome, for the properties in scope."""

    faults: list[Fault]
    tested: frozenset[str]
    powers: list[tuple[str, Power]] = field(default_factory=list)


def judge(
    contract: AnyContract, case: Any, outcome: Any, scope: Scope, conventions: OpenConventions
) -> Ruling:
    """An outcome has faults only if it is wrong under every convention that remains."""
    if isinstance(outcome, Fault):  # The call did not return.
        return Ruling([outcome], frozenset([RUNS.name]))
    irrelevant = contract.conventions.irrelevant(case)
    to_try = {
        key: values[:1] if key in irrelevant else values for key, values in conventions.items()
    }
    rulings = []
    for under in _combinations(to_try):
        ruling = _judge_under(contract, case, outcome, scope, under)
        if not ruling.faults:
            return ruling
        rulings.append(ruling)
    # Blame what is broken whichever convention the target follows, where something is.
    mildest = min(rulings, key=lambda ruling: len(ruling.faults))
    broken = [{fault.property for fault in ruling.faults} for ruling in rulings]
    always_broken = set.intersection(*broken)
    faults = [fault for fault in mildest.faults if fault.property in always_broken]
    return Ruling(faults or mildest.faults, mildest.tested)


def infer(
    contract: AnyContract, host: Host, scope: Scope, pinned: OpenConventions
) -> OpenConventions:
    """The values of each convention that explain the target's answers to the probes best.

    Values that there was no time to rule out stay open, and an answer may follow any of them.
    """
    options = contract.conventions.options
    remaining = list(_combinations({k: pinned.get(k, options[k].values) for k in options}))
    scope = without_strict(contract, scope)
    restarts_before = host.restarts
    for probe in contract.conventions.probes:
        if len(remaining) == 1 or host.restarts > restarts_before or not scope.has_time_to_tune:
            break
        case = contract.domain.fit(probe, scope)
        if case is None:
            continue
        outcome = host.call(case, scope)
        if isinstance(outcome, Fault):
            continue
        # A fault that has nothing to do with conventions adds the same count under each.
        counts = _fault_counts(contract, case, outcome, scope, remaining)
        fewest = min(counts)
        remaining = [under for under, n in zip(remaining, counts, strict=True) if n == fewest]
    return {key: tuple(dict.fromkeys(under[key] for under in remaining)) for key in options}


def _fault_counts(
    contract: AnyContract, case: Any, outcome: Any, scope: Scope, each: list[dict[str, str]]
) -> list[int]:
    """Combinations that differ only in what is irrelevant to the case are judged once."""
    irrelevant = contract.conventions.irrelevant(case)
    keys = [tuple(value for k, value in under.items() if k not in irrelevant) for under in each]
    counts = {
        key: len(_judge_under(contract, case, outcome, scope, under).faults)
        for key, under in dict(zip(keys, each, strict=True)).items()
    }
    return [counts[key] for key in keys]


def _combinations(conventions: OpenConventions) -> Iterator[dict[str, str]]:
    for values in itertools.product(*conventions.values()):
        yield dict(zip(conventions, values, strict=True))


def _judge_under(
    contract: AnyContract, case: Any, outcome: Any, scope: Scope, under: Mapping[str, str]
) -> Ruling:
    faults, tested, powers = [], {RUNS.name}, []
    try:
        judgement = list(contract.judge(case, outcome, scope, under))
    except CannotCheck:
        raise
    except Exception as error:
        raise OwnError.of(error, f"the judge of {contract.name}") from error
    for said in judgement:
        if not isinstance(said, Fault):
            tested.update(said.properties)
            if said.power:
                powers += [(name, said.power) for name in said.properties]
        elif said.property in scope.properties:
            faults.append(said)
            tested.add(said.property)
        elif all(claim.name != said.property for claim in contract.properties):
            # To pass over it, as over a property that is out of scope, would be a false pass.
            names = (claim.name for claim in contract.properties)
            raise unknown(f"property in a fault of {contract.name},", said.property, names)
    return Ruling(faults, scope.properties & tested, powers)
