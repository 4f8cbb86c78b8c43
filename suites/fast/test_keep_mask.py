"""What sampling_keep_mask promises beyond the keep-mask contract."""

import functools
import math
import random
import subprocess
import sys
import weakref

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from maskcheck.fast import _chunk, sampling_keep_mask, vocab_parallel_sampling_keep_mask
from suites.fast.inputs import around_a_cut, awkward_call, choose_path, noise

# The narrow path sorts whole rows; the wide one lists or selects.
WIDTHS = [6, 3000]


@pytest.fixture(params=["torch", "numba"])
def keep_mask(request):
    pytest.importorskip(request.param)
    return functools.partial(sampling_keep_mask, backend=request.param)


def kept(mask):
    return [row.nonzero()[:, 0].tolist() for row in mask]


def widen(rows, width):
    x = torch.tensor(rows)
    return torch.cat([x, torch.full((len(x), width - x.shape[1]), -math.inf)], 1)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("given", [{}, {"top_k": 2}, {"top_p": 0.9}, {"min_p": 0.2}], ids=str)
def test_what_is_not_finite_is_dropped_and_touches_no_other_row(keep_mask, width, given):
    nan, inf = math.nan, math.inf
    x = widen([[nan, 1, inf, 0], [nan, inf, -inf, nan], [0, 1, -inf, -inf]], width)
    assert kept(keep_mask(x, **given)) == [[1, 3], [], [0, 1]]


@pytest.mark.parametrize("width", WIDTHS)
def test_a_split_tie_keeps_the_higher_ids_and_both_zeros_tie(keep_mask, width):
    x = widen([[0.0, -0.0, 0.0, -0.0, 0.0]], width)
    assert kept(keep_mask(x, top_p=0.5)) == [[2, 3, 4]]
    assert kept(keep_mask(x, top_k=1)) == [[0, 1, 2, 3, 4]]


@pytest.mark.parametrize(("temperature", "count"), [(-1, 3), (0, 3), (9e-6, 3), (1e-5, 1)])
def test_greedy_is_below_1e_5(keep_mask, temperature, count):
    x = widen([[1.0, 2.0, 3.0]], 4)
    assert keep_mask(x, temperature=temperature, top_k=1).sum() == count


@pytest.mark.parametrize("width", WIDTHS)
def test_extreme_gaps_survive_an_extreme_temperature(keep_mask, width):
    x = widen([[3e38, -3e38]], width)  # Masses 0.88 and 0.12.
    masks = [keep_mask(x, temperature=3e38, top_p=p) for p in (0.87, 0.89)]
    assert [kept(mask) for mask in masks] == [[[0]], [[0, 1]]]


@pytest.mark.parametrize(
    "form",
    [
        lambda v: v,
        lambda v: [v],
        lambda v: (v, v),
        torch.tensor,
        lambda v: torch.tensor([[v], [v]]),
        lambda v: torch.tensor([v, v], dtype=torch.float64, requires_grad=True),
        lambda v: torch.tensor([v, v]).numpy(),
    ],
)
def test_every_form_of_a_parameter(form):
    x = torch.tensor([[0.0, 1, 2, 3], [3, 2, 1, 0]], requires_grad=True)
    given = {"temperature": 2.0, "top_k": 3, "top_p": 0.7, "min_p": 0.1}
    mask = sampling_keep_mask(x, **{name: form(value) for name, value in given.items()})
    assert kept(mask) == [[2, 3], [0, 1]]
    assert not mask.requires_grad


def test_a_top_k_too_large_for_any_integer_type_is_off():
    assert sampling_keep_mask(noise(1, 9), top_k=10**400).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"temperature": None}, "temperature must be a number"),
        ({"temperature": math.nan}, "temperature must be finite"),
        ({"temperature": [1, math.inf]}, "temperature must be finite"),
        ({"top_k": 2.5}, "top_k must be a whole number"),
        ({"top_k": True}, "top_k must be a number"),
        ({"top_k": [1, 2, 3]}, "top_k must hold 1 value or one for each of the 2 rows"),
        ({"top_p": 0}, r"top_p must be in \(0, 1\]"),
        ({"top_p": torch.tensor([0.5, 1.5])}, "top_p must be in .* got 1.5"),
        ({"top_p": "0.9"}, "top_p must be a number"),
        ({"top_p": [[0.9], 0.9]}, "top_p must be a number"),
        ({"min_p": -0.1}, r"min_p must be in \[0, 1\]"),
        ({"min_p": torch.zeros(1, 2)}, "min_p must hold 1 value"),
        ({"backend": "cuda"}, "backend must be"),
        ({"logits": torch.zeros(4)}, r"logits must be .* shape \[4\]"),
        ({"logits": torch.zeros(2, 4, dtype=torch.float64)}, "logits must be .*float64"),
        ({"logits": [[0.0]]}, "logits must be .* got list"),
        ({"logits": torch.zeros(1, 1).expand(1, 2**24 + 1)}, "vocabulary must be at most"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(ValueError, match=message):
        sampling_keep_mask(**{"logits": torch.zeros(2, 4), **given})


@np.errstate(all="raise")
def test_every_path_gives_the_same_bits(monkeypatch):
    rng = random.Random(0)
    for _ in range(400):
        x, given = awkward_call(rng)
        by_default = sampling_keep_mask(x, **given)
        given["backend"] = "torch"
        monkeypatch.setattr(_chunk, "NARROW", x.shape[1])
        sorted_whole = sampling_keep_mask(x, **given)
        choose_path(rng, monkeypatch.setattr)
        assert torch.equal(sampling_keep_mask(x, **given), sorted_whole), (x, given)
        assert torch.equal(by_default, sorted_whole), (x, given)


@pytest.mark.parametrize(("lead", "count"), [(20, 2), (9, 40), (0, 1500)])
def test_a_cut_that_float_sums_cannot_place_is_found_exactly(monkeypatch, lead, count):
    x = noise(1, 5000) + 60
    x[0, :60] += lead
    top_p, x = around_a_cut(x, count), x.expand(41, -1)
    selected = sampling_keep_mask(x, top_p=top_p, backend="torch")
    monkeypatch.setattr(_chunk, "NARROW", math.inf)
    assert torch.equal(selected, sampling_keep_mask(x, top_p=top_p, backend="torch"))
    assert set(selected.sum(1).tolist()) >= {count, count + 1}


def long_rows(vocab):
    tails = [torch.full((vocab,), level) for level in (-9.25, -16.65, -24.0)]
    x = torch.stack([*tails, noise(1, vocab)[0], noise(1, vocab)[0] / 300 + 99])
    x[:3, 0] = 0
    return x


@pytest.mark.parametrize("vocab", [262_144, pytest.param(2**24, marks=pytest.mark.slow)])
def test_the_cut_is_within_1e_4_of_the_mass(vocab):
    for row in long_rows(vocab):
        exact = row.double().softmax(0)
        for top_p in (0.15, 0.9, 0.999):
            mass = exact[sampling_keep_mask(row[None], top_p=top_p)[0]]
            assert mass.sum() - mass.min() - 1e-4 < top_p < mass.sum() + 1e-4


class PeakBytes(TorchDispatchMode):
    """The most bytes alive at once in tensors that torch's operations make."""

    def __init__(self, given):
        super().__init__()
        self.alive, self.peak = weakref.WeakKeyDictionary({given.untyped_storage(): 0}), 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        for each in result if isinstance(result, tuple | list) else [result]:
            if isinstance(each, torch.Tensor):
                self.alive.setdefault(each.untyped_storage(), each.untyped_storage().nbytes())
        self.peak = max(self.peak, sum(self.alive.values()))
        return result


@pytest.mark.parametrize("sharded", [False, True])
def test_working_memory_does_not_grow_with_the_batch(sharded, monkeypatch):
    monkeypatch.setattr("maskcheck.fast.keep_mask._CHUNK_LOGITS", 8 * 20_000)

    def working_bytes(rows):
        x = noise(8, 20_000).repeat(rows // 8, 1)
        with PeakBytes(x) as meter:
            if sharded:
                vocab_parallel_sampling_keep_mask(
                    x, real_vocab_size=20_000, top_p=0.9, chunk_size=8
                )
            else:
                sampling_keep_mask(x, top_p=0.9, backend="torch")
        return meter.peak - x.numel()

    few = working_bytes(16)
    assert 8 * 20_000 < few < 40 * 8 * 20_000
    assert working_bytes(160) <= few


def test_fast_runs_without_the_checker_s_dependencies():
    program = """
import sys
sys.modules.update(dict.fromkeys(["hypothesis", "pytest", "xgrammar", "triton", "numba"]))
import torch
from maskcheck import fast
for name in fast.__all__:
    getattr(fast, name)
print(fast.sampling_keep_mask(torch.tensor([[0.0, 1.0]]), top_k=1).tolist())
try:
    fast.sampling_keep_mask(torch.zeros(1, 2), backend="triton")
except ValueError as error:
    print(error)
try:
    fast.sampling_keep_mask(torch.zeros(1, 2), backend="numba")
except ValueError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout.startswith("[[False, True]]\nbackend='triton' needs the triton"), run.stderr
    assert "backend='numba' needs Numba" in run.stdout
