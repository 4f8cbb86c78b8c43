"""The oracle against a second one in 60 digits, and its band against the worst float32 sums."""

import decimal
import math
import random
from decimal import Decimal

import numpy as np
import pytest
import torch

from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.numbers import exact
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.oracle.keep_mask import PRECISIONS
from maskcheck.oracle.log_probs import Softmax
from suites.entropy import planted as entropies
from suites.log_probs import planted as log_probs

FLOAT32 = PRECISIONS["float32"]
DIGITS = decimal.Context(prec=60, Emin=-(10**9), Emax=10**9)


def by_definition(logits, temperature):
    """Every log-prob and then the entropy. It takes off no maximum, and groups no tokens."""
    weights = [(logit / Decimal(temperature)).exp() for logit in logits]
    shares = [weight / sum(weights) for weight in weights]
    return [*(share.ln() for share in shares), -sum(share * share.ln() for share in shares)]


def by_differences(logits, temperature, token):
    """How each of those moves with one logit. It knows no formula for a gradient."""
    step = Decimal("1e-22")
    up, down = (
        by_definition([x + move * (i == token) for i, x in enumerate(logits)], temperature)
        for move in (step, -step)
    )
    return [float((high - low) / (2 * step)) for high, low in zip(up, down, strict=True)]


def small_rows(count):
    rng = random.Random(0)
    for _ in range(count):
        offset, spread = rng.choice([0, 30, -110, 1000]), rng.choice([0.01, 1, 5, 60])
        pool = [exact(offset + rng.gauss(0, spread)) for _ in range(4)]
        yield rng.choices(pool, k=rng.randint(1, 5)), exact(rng.choice([1, 0.7, 0.2, 100]))


def oracle(logits, temperature):
    distinct = sorted(set(logits))
    return Softmax(distinct, [logits.count(x) for x in distinct], temperature, FLOAT32)


def test_values_and_gradients_agree_with_the_second_oracle():
    for logits, temperature in small_rows(80):
        row = oracle(logits, temperature)
        with decimal.localcontext(DIGITS):
            values = by_definition(list(map(Decimal, logits)), temperature)
            slopes = by_differences(list(map(Decimal, logits)), temperature, 0)
        ours = [*map(row.log_prob, logits), row.entropy()]
        ours += [row.log_prob_gradient(logits[0], i == 0, FLOAT32) for i in range(len(logits))]
        ours += [row.entropy_gradient(logits[0], FLOAT32)]
        for right, second in zip(ours, [*map(float, values), *slopes], strict=True):
            # The oracle's own rounding takes a negligible part of the band.
            assert abs(right.value - second) <= right.band / 1000 + 1e-30, (logits, temperature)


def test_the_band_covers_every_way_to_round_the_scaled_logits():
    """Each scaled logit is moved by three roundings, towards the side that does most harm."""
    rng = random.Random(1)
    for logits, temperature in small_rows(60):
        row = oracle(logits, temperature)
        rights = [*map(row.log_prob, logits), row.entropy()]
        for _ in range(4):
            with decimal.localcontext(DIGITS):
                moved = [Decimal(x) * (1 + rng.choice([-3, 3]) * Decimal(2) ** -24) for x in logits]
                values = by_definition(moved, temperature)
            assert all(
                abs(float(v) - r.value) <= r.band for v, r in zip(values, rights, strict=True)
            )


def test_the_bands_that_the_docs_give():
    pair = oracle([0.0, -1.0], 1.0)
    flat = Softmax([0.0], [262_144], 1.0, FLOAT32)
    assert f"{pair.log_prob(0.0).band:.1e} {pair.entropy().band:.1e}" == "1.5e-06 3.7e-06"
    assert f"{flat.log_prob(0.0).band:.1e} {flat.entropy().band:.1e}" == "2.0e-03 7.5e-02"
    assert flat.entropy().value == pytest.approx(math.log(262_144))


@pytest.mark.parametrize("tail", [-9.25, -12.0, -16.6, -16.65, -17.3])
@pytest.mark.parametrize("top", [0.0, 20.0])
def test_float32_stays_in_the_band_on_long_flat_tails(tail, top):
    logits = Logits(262_144, (Recipe("flat", 0, 0, top + tail, ((0, top),)),))
    x, plain = torch.tensor(logits.array), {"temperature": 1.0, "keep_mask": None}
    for module, tokens in ((log_probs, (0,)), (entropies, None)):
        expected = Expected(SoftmaxCase(logits, tokens))
        for form in (module.log_softmax, module.logsumexp, module.online):
            got = form(x, *[torch.tensor(tokens)] if tokens else [], **plain)
            assert not expected.wrong_values(got.double().numpy(), "float32").any()


def test_a_row_of_many_different_logits_has_its_gradient_judged_at_the_top_and_all_along():
    logits = Logits(20_000, (Recipe("uniform", 0, 5.0),))
    _, band = Expected(SoftmaxCase(logits, (0,))).gradient
    judged = np.isfinite(band[0])[np.argsort(logits.array[0])]
    assert judged[-2048:].all()
    assert all(part.any() for part in np.split(judged, 1000))
