"""Each rare coin is one that its generator really gives."""

import pytest
import torch

from maskcheck.strategies import coins
from suites.sample.samplers import token_hashes


@pytest.mark.parametrize(
    ("seeds", "coin"), [(coins.TORCH_ZERO, 0), (coins.TORCH_LAST, coins.LAST_COIN)]
)
@pytest.mark.parametrize("count", [4, 1000])
def test_torch_gives_the_coin_at_its_index(seeds, coin, count):
    for index, seed in enumerate(seeds):
        assert torch.rand(count, generator=torch.Generator().manual_seed(seed))[index] == coin


@pytest.mark.parametrize("hashed", [*coins.HASH_ENDS, 12345])
@pytest.mark.parametrize(("position", "token"), [(0, 0), (7, 3), (1_000_000, 40)])
def test_the_inverted_seed_hashes_to_what_was_asked(hashed, position, token):
    seeds = torch.tensor([coins.murmur_seed(position, token, hashed)])
    assert token_hashes(torch.zeros(1, 41), seeds, torch.tensor([position]))[0, token] == hashed


TRITON = """
import torch, triton, triton.language as tl
from maskcheck.strategies import coins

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
