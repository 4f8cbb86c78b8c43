"""The false-alarm bound and the power that the docs state."""

import math

import numpy as np
import pytest
from scipy import special

from maskcheck import registry
from maskcheck.batch import frequencies
from maskcheck.batch.frequencies import Concordance, dependent, detectable, rejected, subsets
from maskcheck.batch.logits import Logits
from maskcheck.contracts.draws.axes import power
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import Fault, Scope
from suites.sample import samplers

CONTRACT = registry.contract("sample")
DEFAULTS = {key: option.values[0] for key, option in CONTRACT.domain.options.items()}
UNDER = {key: option.values[0] for key, option in CONTRACT.conventions.options.items()}


def test_with_the_budget_loosened_alarms_stay_under_the_bound(monkeypatch):
    level, trials = 0.2, 400
    monkeypatch.setattr(frequencies, "LEVEL", level)
    keywords = frozenset(("temperature", "top_k", "top_p", "min_p"))
    scope = Scope(DEFAULTS, keywords, frozenset(["distribution"]))
    row = KeepMaskCase(Logits(2, ((0.0, -0.5),)))

    def alarms(seed):
        case = SampleCase(row, repeats=500, calls=2, seed=seed)
        draws = CONTRACT.call(samplers.multinomial, case, scope, "cpu")
        return any(isinstance(said, Fault) for said in CONTRACT.judge(case, draws, scope, UNDER))

    rate = sum(map(alarms, range(trials))) / trials
    # The bound for one set is 2 * level^2, and there are two. They mirror each other, so the true
    # rate is near half the bound. A rate far below that would mean a test with no teeth.
    assert level**2 / 2 < rate < 2 * 2 * level**2


def test_with_the_budget_loosened_independent_draws_stay_under_the_bound(monkeypatch):
    level, chance = 0.2, np.random.default_rng(0)
    monkeypatch.setattr(frequencies, "LEVEL", level)
    # Very uneven, since the test must not lean on the distribution.
    draws = chance.choice(3, (2000, 2, 400), p=(0.7, 0.25, 0.05))
    rate = np.mean([bool(dependent([Concordance.of(halves, lag=3)])) for halves in draws])
    assert level**2 / 4 < rate < 2 * level**2


@pytest.mark.parametrize("size", power.DRAWS)
@pytest.mark.parametrize("p", [0.0, 0.02, 0.3, 0.5, 0.65])
def test_each_power_catches_its_distortion_99_times_in_100(size, p):
    half = power.DRAWS[size] // 2
    assert detectable(half) <= float(size)
    counts = np.arange(half + 1)
    critical = counts[special.bdtrc(counts - 1, half, p) <= frequencies.LEVEL][0]
    assert special.bdtrc(critical - 1, half, p + float(size)) ** 2 >= 0.99
    assert rejected([[critical], [critical]], half, p, p) == [0]
    assert rejected([[critical], [critical - 1]], half, p, p) == []


def test_the_second_half_must_confirm_in_the_same_direction():
    assert rejected([[900], [100]], 1000, 0.5, 0.5) == []
    assert rejected([[100], [100]], 1000, 0.5, 0.5) == [0]
    assert rejected([[100], [100]], 1000, 0.1, 0.5) == []


def test_some_subset_shows_the_whole_total_variation():
    first, second = np.random.default_rng(0).dirichlet(np.ones(6), 2)
    assert math.isclose((subsets(6) @ (first - second)).max(), abs(first - second).sum() / 2)
