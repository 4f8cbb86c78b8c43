"""Each rare coin is one that its generator really gives."""

import random

import numpy as np
import pytest
import torch

from maskcheck.contracts.draws.strategy import coins
from maskcheck.oracle import murmur
from maskcheck.targets.generators import seeded
from suites.sample.samplers import token_hashes


@pytest.mark.parametrize(
    ("seeds", "coin"), [(coins.TORCH_ZERO, 0), (coins.TORCH_LAST, coins.LAST_COIN)]
)
@pytest.mark.parametrize("count", [4, 1000])
def test_torch_gives_the_coin_at_its_index(seeds, coin, count):
    for index, seed in enumerate(seeds):
        assert torch.rand(count, generator=torch.Generator().manual_seed(seed))[index] == coin


FIRST_DOUBLE = {
    "torch": lambda: torch.rand(3, dtype=torch.float64)[0].item(),
    "NumPy": lambda: np.random.rand(3)[0],
    "Python": random.random,
}


@pytest.mark.parametrize("library", FIRST_DOUBLE)
@pytest.mark.parametrize(("seeds", "end"), [(coins.DOUBLE_LOW, 0), (coins.DOUBLE_HIGH, 1)])
def test_a_librarys_first_float64_coin_is_next_to_the_end(library, seeds, end):
    with seeded(seeds[library], "cpu"):
        assert abs(FIRST_DOUBLE[library]() - end) < 2e-9
    (note,) = coins.explain(seeds[library])
    assert library in note
    assert note.endswith(f"of {end}.")


@pytest.mark.parametrize(
    ("upset", "gumbel_noise"),
    [
        (coins.TORCH_UPSET, lambda count: -torch.empty(count).exponential_().log().numpy()),
        (coins.NUMPY_UPSET, lambda count: np.random.gumbel(size=count)),
    ],
)
@pytest.mark.parametrize("count", [54, 100_000])
def test_an_upset_outweighs_twelve_orders_of_magnitude(upset, gumbel_noise, count):
    with seeded(upset.seed, "cpu"):
        noise = gumbel_noise(count)
    assert np.exp(noise[upset.handicapped] - noise[upset.favoured]) < 2e-12


@pytest.mark.parametrize("hashed", [*murmur.HASH_ENDS, 12345])
@pytest.mark.parametrize(("position", "token"), [(0, 0), (7, 3), (1_000_000, 40)])
def test_the_inverted_seed_hashes_to_what_was_asked(hashed, position, token):
    seeds = torch.tensor([murmur.murmur_seed(position, token, hashed)])
    assert token_hashes(torch.zeros(1, 41), seeds, torch.tensor([position]))[0, token] == hashed


@pytest.mark.parametrize("seed", [0, 12345, 2**40 + 3])
def test_the_inverted_token_is_the_one_with_that_hash(seed):
    hashes = token_hashes(torch.zeros(1, 41), torch.tensor([seed]), torch.tensor([9]))[0].tolist()
    assert [murmur.murmur_token(seed, 9, hashed) for hashed in hashes] == list(range(41))


TRITON = """
import torch, triton, triton.language as tl
from maskcheck.contracts.draws.strategy import coins

@triton.jit
def toss(pair, out):
    tl.store(out, tl.rand(tl.load(pair), tl.load(pair + 1)))

out = torch.empty(1)
for pair in (*coins.TRITON_ZERO, *coins.TRITON_LAST):
    toss[(1,)](torch.tensor(pair), out)
    print(out.item())
"""


@pytest.mark.slow
@pytest.mark.ci
def test_triton_gives_both_end_points(spawn, tmp_path):
    pytest.importorskip("triton")
    (tmp_path / "toss.py").write_text(TRITON)
    out, _ = spawn("toss.py", env={"TRITON_INTERPRET": "1"}).communicate()
    assert list(map(float, out.split())) == [0, coins.LAST_COIN, coins.LAST_COIN]
