"""The oracle of fused heads, against autograd in float64 on the tensors written out whole."""

import hypothesis
import numpy as np
import pytest
import torch
from hypothesis import strategies as st

from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import DTYPES, exact
from maskcheck.oracle.keep_mask import PRECISIONS
from maskcheck.oracle.linear_log_probs import Arithmetic, Token, logit, nearest
from maskcheck.strategies import ExpectedOfHead, HeadCase, linear_log_probs_cases
from suites.linear_log_probs.parts import column

WIDEST = {"rows": "any", "ignored-labels": "any"}
FEW = hypothesis.settings(max_examples=15, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("size", ["small", "medium", "tall"])
@FEW
@hypothesis.given(data=st.data())
def test_the_exact_values_are_autograds(size, data):
    case = data.draw(linear_log_probs_cases(size, domain=WIDEST))
    hidden, weight, tokens, keywords = case.tensors()
    bias = torch.zeros(case.vocab) if case.bias is None else keywords["bias"]
    inputs = {"hidden": hidden, "weight": weight, "bias": bias}
    inputs = {name: one.double().requires_grad_() for name, one in inputs.items()}
    logits = torch.nn.functional.linear(*inputs.values())
    log_p = (logits / column(keywords["temperature"])).log_softmax(-1)
    counts = tokens != -100
    log_probs = log_p.gather(-1, tokens.clamp(min=0)[:, None])[:, 0] * counts
    entropy = -(log_p.exp() * log_p).sum(-1) * counts
    torch.autograd.backward((log_probs, entropy), [torch.tensor(one) for one in case.upstream()])

    expected = ExpectedOfHead(case)
    pairs = [(expected.log_probs("float64"), log_probs), (expected.entropy("float64"), entropy)]
    pairs += [(expected.gradient(name), one.grad) for name, one in inputs.items()]
    for right, theirs in pairs:
        assert np.allclose(right.exact.ravel(), theirs.detach().numpy().ravel(), 1e-7, 1e-7)


@pytest.mark.parametrize("dtype", DTYPES)
def test_it_rounds_as_the_dtype_does(dtype):
    values = [0.0, 1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-11, -2049.0, 3e-8, 0.1, 255.9]
    for value in map(exact, values):
        assert nearest(value, PRECISIONS[dtype]) == exact(value, dtype)


def test_storing_a_logit_costs_nothing_where_the_dtype_holds_it():
    arithmetic = Arithmetic(PRECISIONS["bfloat16"], PRECISIONS["float32"])
    assert logit([4.0, 1.0], Token([4.0, 0.125]), arithmetic).band < 1e-5
    assert logit([4.0, 1.0], Token([4.0, 0.03125]), arithmetic).band == 0.03125


@pytest.mark.parametrize(("dtype", "most"), [("float32", 1e-5), ("bfloat16", 0.05)])
def test_the_bands_of_a_small_case_are_narrow(dtype, most):
    expected = ExpectedOfHead(HeadCase(Logits(1, ((1.0,),), dtype), ((0.0,), (-1.0,)), (0,)))
    assert expected.log_probs("float32").band.max() < 1e-5
    assert expected.gradient("hidden").band.max() < most
    assert expected.gradient("weight").band.max() < most
