"""What a contract gets for listing its axes."""

import dataclasses
import functools
import zlib
from collections.abc import Callable, Iterator
from typing import TypeVar

from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import Logits
from maskcheck.batch.recognition import Recogniser, judged_by, plain_batches
from maskcheck.batch.uneven import large_batches, repeated, small_batches
from maskcheck.model.contract import Contract, Stage
from maskcheck.model.forms import Ask, Recognised
from maskcheck.model.scope import Scope

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")

_DRAWN_FOR_EACH_VARIANT = 16
"""One drawn case in this many takes each variant."""


def with_axes(
    contract: Contract[Case, Outcome],
    axes: Axes[Case],
    around: Callable[[Logits, Scope], Case],
    recognise: Callable[[Ask, Scope], Recognised] | None = None,
    uneven: Callable[[Logits, int, Scope], Case] | None = None,
) -> Contract[Case, Outcome]:
    """The contract with the domain, the aimed cases and the shrinking steps of its axes.

    `around` makes a plain case of any logits, in which each row has something done to it. Its
    right answer must be the same under every convention. Unless the contract has a `recognise` of
    its own, the target's form is the one in which the judge passes such cases.

    `uneven` repeats 7 distinct rows to a given number, and gives each of the 7 other values of
    every argument. Such cases are run in each variant, and past the sizes of chunks.
    """
    own = contract.cases

    def plain_cases(scope: Scope) -> list[Case]:
        return [around(logits, scope) for logits in plain_batches(scope)]

    def aimed(scope: Scope) -> Iterator[Case]:
        scope = axes.narrow(scope)
        for axis in axes.listed:
            yield from (around(logits, scope) for logits in axis.aimed(scope))
        for distinct, rows in small_batches(scope):
            if uneven:
                case = uneven(distinct, rows, scope)
            else:
                case = around(repeated(distinct, rows), scope)
            yield from axes.variants(case, scope)
        yield from own.aimed(scope)
        if uneven:
            yield from (uneven(distinct, rows, scope) for distinct, rows in large_batches(scope))

    def stages(scope: Scope) -> list[Stage[Case]]:
        scope = axes.narrow(scope)
        vary = functools.partial(_in_some_variant, axes, scope)
        return [dataclasses.replace(one, cases=one.cases.map(vary)) for one in own.stages(scope)]

    def show(case: Case) -> Iterator[str]:
        yield from own.show(case)
        for axis in axes.listed:
            yield from axis.show(case)

    def simpler(case: Case) -> Iterator[Case]:
        # The axes have few steps, so trying them first costs little each time that one fails.
        for axis in axes.listed:
            yield from axis.simpler(case)
        yield from own.simpler(case)

    if recognise is None:
        conventions = {key: one.values[0] for key, one in contract.conventions.options.items()}
        recognise = Recogniser(axes, plain_cases, judged_by(contract.judge, conventions))
    cases = dataclasses.replace(own, stages=stages, aimed=aimed, simpler=simpler, show=show)
    return dataclasses.replace(contract, cases=cases, domain=axes.domain(recognise))


def _in_some_variant(axes: Axes[Case], scope: Scope, case: Case) -> Case:
    """The case's checksum chooses, so that listing an axis does not change what a seed draws."""
    choice = zlib.crc32(repr(case).encode()) % _DRAWN_FOR_EACH_VARIANT
    variants = axes.variants(case, scope)
    return variants[choice] if choice < len(variants) else case
