"""The penalties oracle, against worked examples and against real arithmetic."""

import itertools
import math
import random

import pytest

from maskcheck.batch.numbers import exact
from maskcheck.oracle.keep_mask import PRECISIONS
from maskcheck.oracle.penalties import Conventions, Token, band, penalised, steps

VLLM = Conventions()
SGLANG = Conventions(prompt_counts=False, repetition_first=False, bias_first=False)


def band_of(logit, token, dtype="float32", conventions=VLLM):
    return band(logit, steps(token, conventions), PRECISIONS[dtype], PRECISIONS[dtype])


@pytest.mark.parametrize(
    ("logit", "token", "in_vllm", "in_sglang"),
    [
        (4, Token(times=1, repetition=2, frequency=1), 1, 1.5),
        (4, Token(times=3, repetition=2), 2, 2),
        (-4, Token(times=3, repetition=2), -8, -8),
        (4, Token(in_prompt=True, repetition=2, frequency=1, presence=1), 2, 4),
        (4, Token(times=3, frequency=0.5, presence=-1), 3.5, 3.5),
        (1, Token(times=1, repetition=2, bias=-3), -4, -2.5),
        (1, Token(times=1, repetition=2, presence=2), -1.5, -2),
        (4, Token(repetition=2, frequency=1, presence=1), 4, 4),
    ],
)
def test_worked_examples(logit, token, in_vllm, in_sglang):
    for conventions, right in (VLLM, in_vllm), (SGLANG, in_sglang):
        assert penalised(logit, steps(token, conventions)) == right
        low, high = band_of(logit, token, conventions=conventions)
        assert right - 1e-5 < low <= right <= high < right + 1e-5


def test_an_untouched_or_masked_logit_has_one_right_answer():
    assert band_of(0.3, Token(times=5)) == (0.3, 0.3)
    assert band_of(-math.inf, Token(times=1, repetition=1e-46, bias=100)) == (-math.inf, -math.inf)


def test_a_count_that_is_off_by_one_shows_up_to_4000():
    low, high = band_of(1.0, Token(times=4000, frequency=1))
    assert -4000 < low < -3999 < high < -3998


def test_an_overflow_may_saturate_or_be_infinite():
    largest = PRECISIONS["float16"].largest
    assert band_of(-largest, Token(times=1, repetition=2), "float16").low == -math.inf
    assert band_of(-largest, Token(times=1, repetition=2), "float16").holds(-largest)
    assert not band_of(-largest, Token(times=1, repetition=2), "float16").holds(-largest / 2)
    assert band_of(1.0, Token(times=1, repetition=1e-46)).high == math.inf


def rounding_every_operation(logit, token, conventions, dtype, reciprocal):
    """A second reference, which shares nothing with the oracle."""

    def near(value):
        return exact(value, dtype)

    def repeat(x):
        penalty = near(token.repetition)
        if x <= 0:
            return near(x * penalty)
        return near(x * near(1 / penalty)) if reciprocal else near(x / penalty)

    terms = [
        (conventions.bias_first, near(token.bias)),
        (not conventions.repetition_first, -near(near(token.frequency) * near(token.times))),
        (not conventions.repetition_first, -near(token.presence)),
    ]
    for order in itertools.permutations(terms):
        x = logit
        for term in (term for early, term in order if early):
            x = near(x + term)
        x = repeat(x)
        for term in (term for early, term in order if not early):
            x = near(x + term)
        yield x


@pytest.mark.parametrize("trials", [40, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dtype", PRECISIONS)
def test_the_band_holds_every_order_of_rounded_operations(dtype, trials):
    chance = random.Random(0)
    for _ in range(trials):
        times, frequency = chance.choice((1, 3, 257, 4097)), chance.uniform(-2, 2)
        presence, bias = chance.uniform(-2, 2), chance.choice((1, 100)) * chance.uniform(-1, 1)
        token = Token(False, times, chance.uniform(0.1, 2), frequency, presence, bias)
        # Near a cancellation the sign, and so the branch of repetition, is in doubt.
        cancelling = (-bias, times * frequency + presence, times * frequency + presence - bias)
        logit = exact(chance.choice((*cancelling, chance.gauss(0, 10), 1e-6)), dtype)
        conventions = Conventions(True, chance.random() < 0.5, chance.random() < 0.5)
        right = band_of(logit, token, dtype, conventions)
        for value in rounding_every_operation(
            logit, token, conventions, dtype, chance.random() < 0.5
        ):
            assert right.holds(value), (logit, token, conventions)
