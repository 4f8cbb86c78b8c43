"""The sharded mask beyond its contract: every path on real ranks, and what the ranks exchange."""

import datetime
import math
import os
import random
import sys
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import torch.multiprocessing

from maskcheck.fast import sampling_keep_mask, vocab_parallel_sampling_keep_mask
from suites.fast.inputs import awkward_call, choose_path, noise


def shard_of(x, group, width, filling):
    padded = x.new_full((len(x), width * dist.get_world_size(group)), filling)
    padded[:, : x.shape[1]] = x
    return padded.split(width, 1)[dist.get_rank(group)]


def every_path_equals_the_unsharded_mask(group, device, cases, kernels=None):
    rng, size = random.Random(0), dist.get_world_size(group)
    for _ in range(cases):
        x, given = awkward_call(rng)
        x, vocab = x.to(device), x.shape[1]
        width = rng.choice([-(-vocab // size), vocab // size + 3, vocab])
        active = torch.tensor([rng.random() < 0.8 for _ in x])
        choose_path(rng, setattr)
        mask = vocab_parallel_sampling_keep_mask(
            shard_of(x, group, width, rng.choice([math.nan, 6e4])),
            real_vocab_size=vocab,
            tp_group=group,
            active_rows=active,
            backend=kernels,
            chunk_size=rng.choice([2, 32]),
            **given,
        )
        expected = shard_of(sampling_keep_mask(x, backend="torch", **given), group, width, False)
        assert torch.equal(mask, expected | ~active[:, None].to(device)), (x, given)


def traffic(x, group, **given):
    """The bytes of each tensor that this rank gives to a collective."""
    shard = shard_of(x, group, x.shape[1] // 2, 0)
    with (
        mock.patch.object(dist, "all_gather", wraps=dist.all_gather) as gathers,
        mock.patch.object(dist, "all_reduce", wraps=dist.all_reduce) as sums,
    ):
        vocab_parallel_sampling_keep_mask(
            shard, real_vocab_size=x.shape[1], tp_group=group, **given
        )
    sent = [c.args[1] for c in gathers.mock_calls] + [c.args[0] for c in sums.mock_calls]
    assert all(each.is_contiguous() and each.device == x.device for each in sent)
    return [each.nbytes for each in sent]


def ranks_exchange_little(group, device):
    for vocab in (151_936, 1_519_360):
        x = noise(2, vocab).to(device, torch.bfloat16)
        assert traffic(x, group, top_k=50, top_p=0.9) == [2 * 133 * 4]
        assert sum(traffic(x, group, top_p=0.9)) < 2 * 151_936 / 8
    assert traffic(x, group, top_p=0.9, active_rows=torch.zeros(2, dtype=torch.bool)) == []


def a_traced_call_finds_its_group(group, device):
    def mask(shard):
        return vocab_parallel_sampling_keep_mask(
            shard, real_vocab_size=1400, tp_group=group, top_p=0.9
        )

    shard = shard_of(noise(2, 700 * dist.get_world_size()).to(device), group, 700, 0)
    assert torch.equal(torch.compile(mask, fullgraph=True, backend="eager")(shard), mask(shard))


def on_each_rank(rank, size, backend, cards, kernels, store):
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    device = torch.device(f"cuda:{rank % cards}" if cards else "cpu")
    if cards:
        torch.cuda.set_device(device)
    timeout = datetime.timedelta(minutes=3)
    dist.init_process_group(
        backend, store=dist.FileStore(store, size), rank=rank, world_size=size, timeout=timeout
    )
    if kernels == "triton":
        every_path_equals_the_unsharded_mask(None, device, 60 if cards else 12, kernels)
        a_traced_call_finds_its_group(dist.new_group(), device)
    else:
        check_the_torch_back_end(rank, size, device)
    dist.destroy_process_group()


def check_the_torch_back_end(rank, size, device):
    pair = dist.new_group([size - 2, size - 1])
    if rank >= size - 2:
        ranks_exchange_little(pair, device)
        every_path_equals_the_unsharded_mask(pair, device, 40)
    else:
        with pytest.raises(ValueError, match="tp_group must be a process group that holds this"):
            vocab_parallel_sampling_keep_mask(noise(1, 2), real_vocab_size=2, tp_group=pair)
    every_path_equals_the_unsharded_mask(None, device, 60)


@pytest.mark.parametrize(
    ("backend", "size", "cards", "kernels"),
    [
        pytest.param("gloo", 3, 0, "torch", marks=[pytest.mark.slow, pytest.mark.ci]),
        pytest.param("gloo", 2, 0, "triton", marks=pytest.mark.slow),
        *(pytest.param("gloo", 3, 1, each, marks=pytest.mark.gpu) for each in ("torch", "triton")),
        *(pytest.param("nccl", 2, 2, each, marks=pytest.mark.nccl) for each in ("torch", "triton")),
    ],
)
def test_on_real_ranks(backend, size, cards, kernels, tmp_path, monkeypatch):
    if not cards:
        monkeypatch.setenv("TRITON_INTERPRET", "1")
    arguments = (size, backend, cards, kernels, str(tmp_path / "store"))
    torch.multiprocessing.spawn(on_each_rank, arguments, size)


def test_the_parameters_of_an_inactive_row_may_hold_anything():
    mask = vocab_parallel_sampling_keep_mask(
        torch.tensor([[0.0, 1.0, 9.0]] * 2),
        real_vocab_size=2,
        top_p=[math.nan, 0.5],
        active_rows=torch.tensor([False, True]),
    )
    assert mask.tolist() == [[True, True, True], [False, True, False]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"real_vocab_size": 5}, "real_vocab_size 5 does not fit 1 shard"),
        ({"real_vocab_size": 0}, "real_vocab_size must be an integer of at least 1"),
        ({"chunk_size": 0}, "chunk_size must be an integer of at least 1"),
        ({"active_rows": torch.tensor([0, 1])}, "active_rows must be a bool tensor"),
        ({"active_rows": torch.ones(3, dtype=torch.bool)}, "active_rows must hold .* 2 rows"),
        ({"top_p": 2}, "top_p must be in"),
        ({"tp_group": "tensor"}, "tp_group"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(ValueError, match=message):
        vocab_parallel_sampling_keep_mask(torch.zeros(2, 4), **{"real_vocab_size": 4, **given})
