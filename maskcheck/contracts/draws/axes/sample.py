"""The domain keys of sample: those of the filters, the shared axes, and its own."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from maskcheck.batch.axes import ARRAYS, PART, VALUES, Precision, Shape, Shapes
from maskcheck.batch.axes.calls import Calls
from maskcheck.batch.axis import Axis, Inside
from maskcheck.batch.case import Case
from maskcheck.batch.listing import Axes
from maskcheck.batch.manner import KEPT_ARGUMENTS
from maskcheck.contracts.draws.axes.effort import MASKED_DRAWS, WIDE_DRAWS
from maskcheck.contracts.draws.axes.power import Power
from maskcheck.contracts.draws.case.limits import in_batches
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.masks.axes import FILTERS_ALONE, TEMPERATURE, Input
from maskcheck.contracts.masks.case import FILTERS, KeepMaskCase
from maskcheck.kit import Fault, Form, Scope

_CLEAR_LEAD = 0.125
"""No rounding takes logits this far apart for a tie."""
_TELLING_DRAWS = 4
"""A single draw passes by luck too often. A slow target's cases have few more than this."""
_DRAWS_THAT_SHOW_A_SHARE = 16


class SampleInput(Input):
    values = (
        ("logits", ""),
        (
            "probabilities",
            "the target is given the softmax of the logits, in float32, and no temperature",
        ),
    )

    def narrow(self, scope: Scope) -> Scope:
        if not self.is_probabilities(scope):
            return scope
        scope = VALUES.at("ordinary", super().narrow(scope))
        # Probabilities come after the temperature.
        return dataclasses.replace(scope, keywords=scope.keywords - {"temperature"})

    def hints(self, scope: Scope) -> Iterator[Form[SampleCase]]:
        yield Form(
            "logits, as if it takes probabilities",
            self.key,
            ("probabilities",),
            present=lambda case: True,
            telling=_cannot_pass_for_probabilities,
        )


def _cannot_pass_for_probabilities(case: SampleCase) -> bool:
    """Whether a row has two likely tokens, and negative logits for both."""
    filters = case.filters
    if case.draws_of_a_row < _DRAWS_THAT_SHOW_A_SHARE or any(map(filters.values, FILTERS)):
        return False
    if filters.logits.width < 2:
        return False
    runner_up, best = np.sort(filters.logits.array)[:, -2:].T
    # Within 2 of the best, the runner-up is drawn at least an eighth as often.
    return bool(((best < 0) & (runner_up > -2)).any())


class Seeds(Axis):
    key = "seeds"
    values = (("any", "seeds go up to 2^62"), ("31-bit", ""))

    def may_be_large(self, scope: Scope) -> bool:
        return self.of(scope) == "any" and ARRAYS.has_int64(scope)

    def fit(self, case: SampleCase, scope: Scope) -> SampleCase | None:
        return case if self.may_be_large(scope) or case.seed + case.draws < 2**31 else None

    def hints(self, scope: Scope) -> Iterator[Form[SampleCase]]:
        if "seeds" in scope.keywords:
            yield Form("seeds past 32 bits", self.key, ("31-bit",), lambda case: case.seed >= 2**32)


class SampleCalls(Calls):
    """Tokens are read at once, so a sampler may return the same buffer from every call."""

    values = (
        ("several", "the caller may reuse its arguments after changing them in place"),
        ("single", ""),
    )

    def variants(self, case: Case, scope: Scope) -> Iterator[Case]:
        return (one for one in super().variants(case, scope) if one.manner == KEPT_ARGUMENTS)


class SamplePower(Power):
    def fit(self, case: SampleCase, scope: Scope) -> SampleCase:
        most = self.most_draws(scope)
        if case.draws <= most:
            return case
        repeats, calls = in_batches(most // case.rows, largest=case.repeats)
        return case.but(repeats=repeats, calls=calls)


def _may_be_rounding(fault: Fault) -> bool:
    return fault.property in ("distribution", "greedy") or fault.kind == "cut"


def _within_keywords(case: SampleCase, scope: Scope) -> SampleCase:
    # Without positions, draws that share a seed would rightly be the same draw.
    return case if {"seeds", "positions"} <= scope.keywords else case.but(run=1)


INPUT, SEEDS = SampleInput(), Seeds()


class SampleTemperature(Inside):
    def hints(self, scope: Scope) -> Iterator[Form[SampleCase]]:
        yield Form(
            "temperature 0",
            self.key,
            ("positive",),
            present=lambda case: 0 in case.filters.values("temperature"),
            telling=lambda case: _dividing_by_zero_shows(case.filters),
        )


def _dividing_by_zero_shows(filters: KeepMaskCase) -> bool:
    """Logits / 0 are infinite or NaN. The first of the largest is then the top token only by luck,
    which a row cannot have if its top logit is negative and is well above its first."""
    return any(
        filters.at("temperature", index) == 0
        and row[0] + _CLEAR_LEAD < row.max() < 0
        and filters.params(index).top_k != 1
        for index, row in enumerate(filters.logits.array)
    )


_TEMPERATURE = SampleTemperature("filters", TEMPERATURE)
AXES: Axes[SampleCase] = Axes(
    (
        *(
            _TEMPERATURE if axis is TEMPERATURE else Inside("filters", axis)
            for axis in FILTERS_ALONE.listed
        ),
        Inside("filters", Precision(_may_be_rounding)),
        Inside("filters", SampleCalls()),
        INPUT,
        SEEDS,
        SamplePower(),
        WIDE_DRAWS,
        MASKED_DRAWS,
        Shapes(Shape.BATCH, Shape.LAST_POSITION, Shape.SEQUENCE, Shape.ROW, Shape.ONE_SEQUENCE),
        ARRAYS,
        PART,
    ),
    _within_keywords,
    is_telling=lambda case: case.rows == 0 or case.draws_of_a_row >= _TELLING_DRAWS,
)
