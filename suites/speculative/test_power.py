"""A slow target gets fewer draws, which must still make valid cases."""

import pytest

from maskcheck import registry
from maskcheck.contracts.draws.axes.power import DRAWS
from maskcheck.kit import Scope
from suites.speculative.test_contract import DEFAULTS


@pytest.mark.parametrize("power", DRAWS)
def test_the_aimed_cases_can_be_made_at_every_power(power):
    contract = registry.contract("speculative")
    keywords = frozenset({"num_drafts", "generator"})
    scope = Scope(DEFAULTS | {"power": power}, keywords, frozenset({"lossless"}))
    assert len(list(contract.cases.aimed(scope))) > 10
