"""Correct float32 code raises no false alarm in a long run."""

import random

import pytest

from maskcheck import registry
from maskcheck.contracts.log_probs.case import Kind
from maskcheck.contracts.log_probs.strategy import draw_case
from maskcheck.kit import Fault, Scope, Tested
from suites.entropy import planted as entropies
from suites.log_probs import planted as log_probs

SIZES = ["small"] * 87 + ["medium"] * 8 + ["tall"] * 3 + ["wide"] * 2


@pytest.mark.slow
@pytest.mark.parametrize(("name", "forms"), [("log-probs", log_probs), ("entropy", entropies)])
def test_three_forms_pass_20_000_cases_each(name, forms):
    """The three share each case and its oracle, and no case needs Hypothesis to shrink it."""
    contract, choose = registry.contract(name), random.Random(1).choice
    properties = frozenset(claim.name for claim in contract.properties if not claim.strict)
    kind = Kind(with_tokens=forms is log_probs, sharded=False)
    scope = Scope(
        {key: one.values[0] for key, one in contract.domain.options.items()},
        frozenset(kind.keywords),
        properties,
    )
    gradients = 0
    for _ in range(20_000):
        case = draw_case(kind, choose, choose(SIZES), scope)
        for form in (forms.log_softmax, forms.logsumexp, forms.online):
            outcome = contract.call(form, case, scope, "cpu")
            said = list(contract.judge(case, outcome, scope, {"greedy": "unscaled"}))
            assert not [one for one in said if isinstance(one, Fault)], (form.__name__, case)
            tested = [one.properties for one in said if isinstance(one, Tested)]
            gradients += any("gradient" in names for names in tested)
    # Where each row keeps one token the gradient is 0, which the judge does not count as a test.
    assert gradients > 0.8 * 3 * 20_000
