"""What a contract gets for listing its axes."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import TypeVar

from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import Logits
from maskcheck.batch.recognition import Recogniser, judged_by, plain_batches
from maskcheck.model.contract import Contract
from maskcheck.model.forms import Ask, Recognised
from maskcheck.model.scope import Scope

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")


def with_axes(
    contract: Contract[Case, Outcome],
    axes: Axes[Case],
    around: Callable[[Logits, Scope], Case],
    recognise: Callable[[Ask, Scope], Recognised] | None = None,
) -> Contract[Case, Outcome]:
    """The contract with the domain, the aimed cases and the shrinking steps of its axes.

    `around` makes a plain case of any logits, in which each row has something done to it. Its
    right answer must be the same under every convention. Unless the contract has a `recognise` of
    its own, the target's form is the one in which the judge passes such cases.
    """
    own = contract.cases

    def plain_cases(scope: Scope) -> list[Case]:
        return [around(logits, scope) for logits in plain_batches(scope)]

    def aimed(scope: Scope) -> Iterator[Case]:
        scope = axes.narrow(scope)
        for axis in axes.listed:
            yield from (around(logits, scope) for logits in axis.aimed(scope))
        yield from own.aimed(scope)

    def simpler(case: Case) -> Iterator[Case]:
        # The axes have few steps, so trying them first costs little each time that one fails.
        for axis in axes.listed:
            yield from axis.simpler(case)
        yield from own.simpler(case)

    if recognise is None:
        conventions = {key: one.values[0] for key, one in contract.conventions.options.items()}
        recognise = Recogniser(axes, plain_cases, judged_by(contract.judge, conventions))
    cases = dataclasses.replace(
        own, stages=lambda scope: own.stages(axes.narrow(scope)), aimed=aimed, simpler=simpler
    )
    return dataclasses.replace(contract, cases=cases, domain=axes.domain(recognise))
