"""Code for JAX or MLX is recognised, and judged on its own arrays. Each skips if it is missing."""

import importlib

import pytest
import torch
from hypothesis import given, settings

from maskcheck.batch.axes import ARRAYS
from maskcheck.batch.libraries import LIBRARIES
from maskcheck.errors import Unavailable
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.strategies import keep_mask_cases

pytestmark = pytest.mark.slow  # .ci/run installs the libraries, and runs the quicker of these.


@pytest.fixture(params=["jax", "mlx"])
def name(request):
    pytest.importorskip(request.param)
    return request.param


@pytest.fixture
def xp(name):
    return importlib.import_module({"jax": "jax.numpy", "mlx": "mlx.core"}[name])


def check(contract, target, **domain):
    options = Options(examples=4, shipped=False, stop_at_first=True, domain=domain)
    return run_check(contract, target, options)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "int32", "bool"])
def test_every_bit_survives_the_round_trip(name, dtype):
    values = torch.tensor([[-0.0, 1 / 3, -torch.inf, 3e38, 1e-40, 0]] * 2).to(getattr(torch, dtype))
    array = LIBRARIES[name].array(values[:, :5])
    assert str(array.dtype).endswith(dtype)
    back = ARRAYS.take_back(array, "cpu")
    assert back.dtype == values.dtype
    assert torch.equal(back.view(torch.uint8), values[:, :5].contiguous().view(torch.uint8))


def test_a_fault_in_bfloat16_alone_is_found(name, xp):
    def target(logits, tokens):
        scores = logits.astype(xp.float32)
        scores = scores - scores.max(axis=-1, keepdims=True)
        picked = xp.take_along_axis(scores, tokens[..., None], axis=-1)
        right = picked - xp.log(xp.exp(scores).sum(axis=-1, keepdims=True))
        return right - (logits.dtype == xp.bfloat16)

    result = check("log-probs", target, dtype="bfloat16")
    assert (result.domain["arrays"], result.findings[0].property) == (name, "log-probs/value")
    assert check("log-probs", target, dtype="float32").status == "pass"


@pytest.mark.parametrize("uses_its_key", [True, False])
def test_a_sampler_gets_a_new_key_for_each_call(name, uses_its_key):
    random = importlib.import_module({"jax": "jax", "mlx": "mlx.core"}[name]).random

    def sample(logits, generator):
        key = generator if uses_its_key else random.key(0)
        return (
            random.categorical(logits=logits, key=key)
            if name == "jax"
            else random.categorical(logits, key=key)
        )

    result = check("sample", sample, power="0.32", dtype="float32")
    assert result.domain["arrays"] == name
    assert result.status == ("pass" if uses_its_key else "fail")


def test_an_answer_in_place_shows_in_mlx():
    mx = pytest.importorskip("mlx.core")

    def target(logits, logit_bias):
        assert isinstance(logits, mx.array)
        for row, biases in enumerate(logit_bias):
            for token, bias in (biases or {}).items():
                logits[row, token] = logits[row, token] + bias

    assert check("penalties", target, dtype="float32").status == "pass"


def test_a_library_that_is_missing_is_no_finding(monkeypatch):
    monkeypatch.setattr(type(LIBRARIES["jax"]), "is_installed", False)
    with pytest.raises(Unavailable, match="needs JAX"):
        check("entropy", lambda logits: None, arrays="jax")


def test_drawn_cases_keep_to_few_shapes():
    shapes = set()

    @settings(max_examples=30, deadline=None, database=None)
    @given(keep_mask_cases("small", domain={"arrays": "jax"}))
    def note(case):
        shapes.add((case.rows, case.logits.width))

    note()
    assert 2 < len(shapes) <= 6
