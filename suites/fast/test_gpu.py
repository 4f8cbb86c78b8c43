"""What only a GPU can show of maskcheck.fast. The contracts' own checks run there too."""

import math
import random

import pytest
import torch

from maskcheck.fast import (
    apply_token_bitmask_inplace,
    rows_have_valid_token,
    sampling_keep_mask,
    vocab_parallel_sampling_keep_mask,
)
from suites.fast.inputs import (
    DTYPES,
    around_a_cut,
    awkward_call,
    check_shard_by_shard,
    choose_path,
    noise,
    random_words,
)

pytestmark = pytest.mark.gpu
backends = pytest.mark.parametrize("backend", ["torch", "triton"])


@backends
def test_masks_equal_those_of_the_cpu(backend, monkeypatch):
    rng = random.Random(0)
    for case in range(150):
        x, given = awkward_call(rng)
        choose_path(rng, monkeypatch.setattr)
        expected = sampling_keep_mask(x, **given)
        if case % 2:
            given = {name: torch.tensor(value, device="cuda") for name, value in given.items()}
        mask = sampling_keep_mask(x.cuda(), backend=backend, **given)
        assert torch.equal(mask.cpu(), expected), (x, given)


@backends
def test_shard_by_shard_equals_the_whole(backend):
    rng = random.Random(0)
    for _ in range(100):
        check_shard_by_shard(rng, "cuda", backend)


@backends
@pytest.mark.parametrize("given", [{"top_p": 0.9}, {"top_k": 2000, "top_p": 0.99}], ids=str)
def test_a_row_is_the_same_alone_in_a_batch_and_again(backend, given):
    x = noise(300, 151_936).to("cuda", torch.bfloat16)
    batch = sampling_keep_mask(x, backend=backend, **given)
    assert torch.equal(batch, sampling_keep_mask(x, backend=backend, **given))
    for row in (0, 131, 299):
        assert torch.equal(
            batch[row], sampling_keep_mask(x[row, None], backend=backend, **given)[0]
        )


def test_a_cuda_graph_captures_the_kernels():
    x, words = noise(8, 32_000).cuda(), random_words(8, 1000).cuda()
    top_p, indices = torch.full((8,), 0.9, device="cuda"), torch.tensor([1, 5], device="cuda")

    def step(x, backend):
        apply_token_bitmask_inplace(x, words, indices=indices, backend=backend)
        mask = sampling_keep_mask(x, temperature=0.7, top_k=50, top_p=top_p, backend=backend)
        return mask, rows_have_valid_token(words, 31_999, backend=backend)

    step(x, "triton")  # Compiles.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = step(x, "triton")
    fresh = noise(8, 32_000, seed=1).cuda()
    x.copy_(fresh)
    top_p.fill_(0.6)
    indices += 1
    words[3] = 0
    graph.replay()
    for seen, expected in zip((*captured, x), (*step(fresh, "torch"), fresh), strict=True):
        assert torch.equal(seen, expected)


def test_the_triton_back_end_never_waits_for_the_device():
    x, words = noise(3, 32_000).cuda(), random_words(3, 1000)

    def step():
        apply_token_bitmask_inplace(x, words, indices=[0, 2], backend="triton")
        return sampling_keep_mask(x, top_k=[0, 5, 900], top_p=0.9, backend="triton")

    step()  # Compiles.
    torch.cuda.set_sync_debug_mode("error")
    try:
        mask = step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.equal(mask.cpu(), sampling_keep_mask(x.cpu(), top_k=[0, 5, 900], top_p=0.9))


@backends
def test_a_compiled_graph_with_cuda_graphs_on(backend):
    def mask(x):
        return sampling_keep_mask(x * 2, top_k=50, top_p=0.9, backend=backend)

    compiled = torch.compile(mask, fullgraph=True, mode="reduce-overhead")
    for seed in range(4):  # It warms up, captures, and then replays.
        x = noise(4, 32_000, seed).cuda()
        assert torch.equal(compiled(x), mask(x))


@pytest.mark.parametrize("given", [{"top_k": 50, "top_p": 0.9}, {"top_p": 0.9}], ids=str)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_wide_rows_equal_those_of_the_cpu(given, dtype):
    x = noise(4, 151_936)
    x[1], x[2], x[3] = x[1].round(), x[2] / 300, 0
    x = x.to(dtype)
    expected = sampling_keep_mask(x, **given)
    assert torch.equal(sampling_keep_mask(x.cuda(), backend="triton", **given).cpu(), expected)
    shard = vocab_parallel_sampling_keep_mask(
        x.cuda(), real_vocab_size=151_936, backend="triton", **given
    )
    assert torch.equal(shard.cpu(), expected)


@backends
def test_the_weights_are_those_of_the_cpu_to_the_last_bit(backend):
    x = noise(1, 20_000)
    x, top_p = x.expand(41, -1), around_a_cut(x, 1500)
    mask = sampling_keep_mask(x.cuda(), top_p=top_p, backend=backend)
    assert torch.equal(mask.cpu(), sampling_keep_mask(x, top_p=top_p))


def test_values_on_the_device_that_were_not_checked_do_no_harm():
    buffer = torch.zeros(4, 4, device="cuda")
    words = torch.zeros(2, 1, dtype=torch.int32, device="cuda")
    indices = torch.tensor([-1, 2, 1], device="cuda")
    apply_token_bitmask_inplace(buffer[1:3], words, indices=indices, backend="triton")
    assert buffer.isinf().sum(1).tolist() == [0, 0, 4, 0]
    top_p = torch.tensor([math.nan, 7, 0, -1], device="cuda")
    mask = sampling_keep_mask(noise(4, 4).cuda(), top_p=top_p, backend="triton")
    assert mask.sum(1).tolist() == [4, 4, 1, 1]


@backends
def test_rows_past_2_to_the_31_elements(backend):
    vocab = 262_144
    rows = 2**31 // vocab + 2
    if torch.cuda.mem_get_info()[0] < 10 * 2**30:
        pytest.skip("not run: needs 10 GiB of free GPU memory")
    last, last_words = noise(1, vocab).to("cuda", torch.bfloat16), random_words(1, vocab // 32)
    x = torch.zeros(rows, vocab, dtype=torch.bfloat16, device="cuda")
    words = torch.full((rows, vocab // 32), -1, dtype=torch.int32, device="cuda")
    x[-1:], words[-1:] = last, last_words
    apply_token_bitmask_inplace(x, words, backend=backend)
    apply_token_bitmask_inplace(last, last_words)
    assert torch.equal(x[-1:], last)
    assert x[:-1].min() == 0
    mask = sampling_keep_mask(x, top_k=50, top_p=0.9, backend=backend)
    assert torch.equal(mask[-1:], sampling_keep_mask(last, top_k=50, top_p=0.9))
    del x, mask
    far = torch.zeros(2**31 + 2, dtype=torch.int32, device="cuda").as_strided((3, 2), (2**30, 1))
    far[2, 1] = 1
    assert rows_have_valid_token(far, 64, backend=backend).tolist() == [False, False, True]
