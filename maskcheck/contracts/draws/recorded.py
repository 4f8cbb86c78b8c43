"""Sample cases from logits that a user recorded."""

from maskcheck.contracts.draws.axes.power import POWER
from maskcheck.contracts.draws.axes.sample import AXES
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.strategy.sample import from_wide_rows
from maskcheck.contracts.masks import recorded as masks
from maskcheck.kit import Recorded, Scope

_MORE_DRAWS = 4
"""A recorded row gets this many times the draws of a generated row of its width."""


def _case(row: tuple[float, ...], dtype: str, at: masks.Setting, scope: Scope) -> SampleCase:
    case = from_wide_rows(masks.at_setting(at, row, dtype), POWER.most_draws(scope) * _MORE_DRAWS)
    return masks.within_the_domain(case, AXES, dtype, scope)


# A sampler need not take any parameter.
RECORDED = Recorded(_case, (*masks.SETTINGS, {"temperature": 0.7}, {}), masks.at_setting)
