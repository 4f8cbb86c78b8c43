"""What the bitmask functions promise beyond their contracts."""

import math
import random

import pytest
import torch

from maskcheck.fast import apply_token_bitmask_inplace, row_has_valid_token, rows_have_valid_token
from maskcheck.oracle.bitmask import first_allowed
from suites.fast.inputs import check_shard_by_shard, noise, random_words


def words(*values):
    return torch.tensor(values, dtype=torch.int32)


@pytest.fixture(params=["torch", "numba"])
def backend(request):
    pytest.importorskip(request.param)
    return request.param


def test_shard_by_shard_equals_the_whole(backend):
    rng = random.Random(0)
    for _ in range(400):
        check_shard_by_shard(rng, backend=backend)


@pytest.mark.parametrize("vocab_size", [0, 1, 31, 32, 33, 64, 95])
@pytest.mark.parametrize("transposed", [False, True])
def test_validity_of_many_rows(backend, vocab_size, transposed):
    bitmask = torch.zeros(97, 3, dtype=torch.int32)
    for token in range(96):
        bitmask[token, token // 32] = words(1)[0] << token % 32
    expected = [first_allowed(row, vocab_size) is not None for row in bitmask.tolist()]
    bitmask = bitmask.T.contiguous().T if transposed else bitmask
    assert rows_have_valid_token(bitmask, vocab_size, backend=backend).tolist() == expected
    assert [row_has_valid_token(row, vocab_size, backend=backend) for row in bitmask] == expected
    assert rows_have_valid_token(bitmask[:0], vocab_size, backend=backend).shape == (0,)


def test_one_row_may_be_one_dimensional():
    x = torch.zeros(3)
    apply_token_bitmask_inplace(x, words(5))
    assert x.tolist() == [0, -math.inf, 0]


def test_indices_may_be_a_tensor_and_let_the_row_counts_differ():
    x = torch.zeros(3, 1)
    apply_token_bitmask_inplace(x, words([0], [0]), indices=torch.tensor([1, 1]))
    assert x[:, 0].tolist() == [0, -math.inf, 0]


def test_a_forbidden_logit_gets_no_gradient(backend):
    leaf, bitmask = noise(2, 70).requires_grad_(), random_words(2, 3)
    plain, tracked = leaf.detach().clone(), leaf.clone()
    for x in (plain, tracked):
        apply_token_bitmask_inplace(x, bitmask, vocab_start=7, backend=backend)
    tracked.backward(torch.ones_like(plain))
    assert torch.equal(tracked, plain)
    assert torch.equal(leaf.grad, plain.isfinite().float())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"logits": torch.zeros(2, 4, dtype=torch.int32)}, "logits must be"),
        ({"logits": torch.zeros(2, 1, 4)}, "logits must be"),
        ({"logits": torch.zeros(3, 4)}, "logits has 3 rows, but bitmask has 2"),
        ({"bitmask": torch.zeros(2, 1, dtype=torch.int64)}, "bitmask must be an int32"),
        ({"vocab_size": -1}, "vocab_size must be an integer"),
        ({"vocab_start": 1.5}, "vocab_start must be an integer"),
        ({"indices": [0, 2]}, "indices names row 2"),
        ({"indices": [0, -1]}, "indices must be an integer of at least 0"),
        ({"indices": torch.tensor([True, False])}, "indices must be an integer"),
        ({"indices": 1}, "indices must be a list"),
        ({"backend": "cpu"}, "backend must be"),
    ],
)
def test_bad_arguments_change_nothing(given, message):
    given = {"logits": torch.zeros(2, 4), "bitmask": words([0], [0]), **given}
    with pytest.raises(ValueError, match=message):
        apply_token_bitmask_inplace(**given)
    assert not given["logits"].any()


@pytest.mark.parametrize(
    ("row", "vocab_size", "message"),
    [
        (words(1), 33, "vocab_size 33 needs 2 words"),
        (words(1), None, "vocab_size must be an integer"),
        (words([1]), 1, r"row must be an int32 tensor of shape \[words\]"),
        ([1], 1, "got list"),
    ],
)
def test_bad_rows(row, vocab_size, message):
    with pytest.raises(ValueError, match=message):
        row_has_valid_token(row, vocab_size)
