"""The compiled CPU kernels: their bits, their threads, their cache, and the masks' memory."""

import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from maskcheck.fast import (
    Sampler,
    _cpu,
    apply_token_bitmask_inplace,
    entropy,
    sample_tokens,
    sampling_keep_mask,
    verify_drafts,
)
from suites.fast.inputs import DTYPES, around_a_cut, awkward_call, noise, random_words

pytest.importorskip("numba")


def assert_same_as_torch(x, **given):
    expected = sampling_keep_mask(x, backend="torch", **given)
    assert torch.equal(sampling_keep_mask(x, backend="numba", **given), expected), (x, given)
    given |= {"seeds": torch.arange(len(x)) * -(3**35), "positions": int(expected.sum())}
    expected = sample_tokens(x, backend="torch", **given)
    assert torch.equal(sample_tokens(x, backend="numba", **given), expected), (x, given)


def run_python(program, **environment):
    run = subprocess.run(
        [sys.executable, "-c", program],
        env={**os.environ, **environment},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.mark.parametrize("calls", [60, pytest.param(3000, marks=pytest.mark.slow)])
def test_rows_of_many_blocks_give_the_bits_of_the_torch_back_end(calls):
    rng = random.Random(calls)
    for _ in range(calls):
        x, given = awkward_call(rng, widths=(255, 256, 385, 4097, 80_000))
        if rng.random() < 0.3:  # As after a grammar, most blocks hold no finite logit.
            x[noise(*x.shape, seed=1) < 9] = -torch.inf
        assert_same_as_torch(x, **given)


@pytest.mark.parametrize("count", [2, 40, 6000])
@pytest.mark.parametrize("offset", [0, -60, 5000])
def test_a_cut_that_hangs_on_the_last_bit_of_top_p(count, offset):
    x = noise(1, 20_000) + offset
    assert_same_as_torch(x.expand(41, -1), top_p=around_a_cut(x, count))


def test_top_p_is_right_where_a_sample_of_the_row_misleads():
    # The kernel looks at the first 4 of every 256 logits to guess where the cut lies.
    x = noise(2, 20_000)
    sampled = torch.arange(20_000) % 256 < 4
    x[0, sampled], x[1, sampled] = -30, 9
    for top_p in (0.3, 0.9, 0.9999):
        assert_same_as_torch(x, top_p=top_p)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_every_half_precision_number_ranks_as_it_should(dtype):
    x = torch.arange(-(2**15), 2**15).short().view(dtype).expand(40, -1)
    assert_same_as_torch(x, top_k=torch.linspace(0, 2**16, 40).round())


@pytest.mark.parametrize("calls", [80, pytest.param(4000, marks=pytest.mark.slow)])
def test_drafts_are_verified_as_on_the_torch_back_end(calls):
    rng = random.Random(calls)
    for seed in range(calls):
        k, vocab = rng.choice([0, 1, 3]), rng.choice([1, 3, 256, 700, 1500])
        target = noise(6 * (k + 1), vocab, seed).view(6, k + 1, vocab).softmax(2)
        draft = target[:, :k] * (noise(6, vocab, seed)[:, None] * rng.choice([0, 0.2])).exp()
        for probs in (target, draft):
            odd = rng.choice([0, -0.0, -1, torch.nan, torch.inf, 1e-42])
            probs[..., noise(1, vocab, rng.getrandbits(30))[0] > rng.choice([-9, 4, 99])] = odd
        drafts = draft.nan_to_num().argmax(2).masked_fill(noise(6, k, seed) > 4, -1)
        target = target.to(rng.choice(DTYPES)).permute(2, 1, 0).contiguous().permute(2, 1, 0)
        tensors = target, rng.choice([None, draft, draft.half()]), drafts
        given = {
            "num_drafts": rng.choice([None, [-1, 0, 1, 2, 3, 9]]),
            "greedy": rng.choice([None, torch.arange(6) % 2 == 0]),
            "uniforms": rng.choice([None, noise(6, k + 1, seed) / 6 + 0.5]),
            "seeds": range(seed, seed + 6),
            "positions": seed,
        }
        expected = verify_drafts(*tensors, **given, backend="torch")
        assert torch.equal(verify_drafts(*tensors, **given, backend="numba"), expected), seed


@pytest.fixture(params=["torch's", "our own"])
def three_threads(request, monkeypatch):
    if request.param == "our own":
        monkeypatch.setattr(_cpu, "_torch_threads", lambda: None)
    monkeypatch.setattr(_cpu, "BYTES_PER_THREAD", 1)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_threads_share_the_rows(three_threads):
    both_here, runs = threading.Barrier(2, timeout=60), []

    def kernel(start, stop):
        if start < 2:
            both_here.wait()
        runs.append((start, stop))

    _cpu.run_rows(kernel, 5, 1)
    assert sorted(runs) == [(row, row + 1) for row in range(5)]


def test_an_error_on_any_thread_reaches_the_caller(three_threads):
    with pytest.raises(ZeroDivisionError):
        _cpu.run_rows(lambda start, stop: 1 / (start - 4), 5, 1)


def test_a_task_that_leaves_rows_undone_is_an_error():
    with pytest.raises(MemoryError):
        _cpu.run_task(lambda job: None, 5, 1)


def test_callers_on_several_threads_do_not_disturb_each_other(three_threads):
    batches = [noise(37, 30_000, seed) for seed in range(3)]
    expected = [sampling_keep_mask(x, top_k=9, backend="torch") for x in batches]

    def right(turn):
        return torch.equal(sampling_keep_mask(batches[turn % 3], top_k=9), expected[turn % 3])

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(right, range(18)))


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.skipif(not hasattr(os, "fork"), reason="not run: needs fork")
def test_forked_children_run_threads_of_their_own():
    program = """
import os, signal, torch
from maskcheck import fast
torch.set_num_threads(2)
x = torch.randn(8, 100_000).mul_(3)  # This starts torch's threads.

def kept():
    return int(fast.sampling_keep_mask(x, top_k=5).numpy().sum())

for loaded_before_the_fork in (False, True):
    if not (child := os.fork()):
        signal.alarm(200)
        os._exit(kept())
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), kept(), flush=True)
"""
    assert run_python(program).split() == ["40"] * 4


@pytest.mark.slow
@pytest.mark.ci
def test_kernels_are_cached_on_disk_and_run_where_nothing_can_be_written(tmp_path):
    program = """
import torch
from maskcheck.fast import row_has_valid_token, sampling_keep_mask
from maskcheck.fast._numba.bitmask import row_valid
from maskcheck.fast._numba.keep_mask import _keep_rows
print(row_has_valid_token(torch.tensor([4]).int(), 3), len(row_valid.stats.cache_hits))
print(int(sampling_keep_mask(torch.arange(9.0)[None], top_k=3).sum()), _keep_rows.cache_hits)
"""
    cached = [run_python(program, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert cached == ["True 0\n3 0\n", "True 1\n3 1\n"]
    # Root may write anywhere, so it takes more than permissions to make Numba's probe fail.
    read_only = """
import tempfile, torch
def refuse(*arguments, **named):
    raise PermissionError
tempfile.TemporaryFile = refuse
"""
    assert run_python(read_only + program, NUMBA_CACHE_DIR=str(tmp_path)) == "True 0\n3 0\n"


def test_autograd_notices_that_saved_logits_were_masked():
    weight, x = torch.ones(2, 64, requires_grad=True), noise(2, 64)
    loss = (weight * x).sum()
    apply_token_bitmask_inplace(x, random_words(2, 2))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


LARGE = torch.arange(1 << 20, dtype=torch.float32)[None]


def test_a_large_mask_is_an_ordinary_tensor():
    mask = sampling_keep_mask(LARGE, top_k=3)
    assert (mask.storage_offset(), mask.untyped_storage().nbytes()) == (0, mask.numel())
    assert mask.resize_(2, 1 << 20)[0].sum() == 3


def test_a_loop_goes_on_using_the_same_two_blocks_of_memory():
    storages = []
    for _ in range(6):
        mask = sampling_keep_mask(LARGE, top_k=3)
        storages.append(mask.untyped_storage().__dict__.setdefault("label", object()))
    assert len(set(storages)) == 2


@pytest.mark.parametrize(
    ("hold", "read"),
    [
        (lambda mask: mask, lambda mask: mask),
        (lambda mask: mask[0, -9:], lambda view: view),
        (lambda mask: mask.detach(), lambda alias: alias),
        (lambda mask: mask.numpy(), torch.from_numpy),
        (lambda mask: mask.__dlpack__(), torch.from_dlpack),
        (lambda mask: mask.untyped_storage(), torch.empty(0, dtype=torch.bool).set_),
    ],
    ids=["itself", "view", "alias", "numpy", "dlpack", "storage"],
)
def test_memory_that_is_still_held_in_any_way_is_never_used_again(hold, read):
    held = hold(sampling_keep_mask(LARGE, top_k=3))
    for _ in range(3):
        sampling_keep_mask(LARGE, top_k=7)
    assert read(held).sum() == 3


def test_memory_that_another_process_may_hold_is_never_used_again():
    sampling_keep_mask(LARGE, top_k=3).share_memory_()
    assert not any(sampling_keep_mask(LARGE, top_k=7).is_shared() for _ in range(3))


def test_a_lazily_negated_tensor_gives_the_answers_of_its_values():
    values = torch.arange(40.0).reshape(2, 20).sin()
    lazy = torch.complex(values, -values).conj().imag
    assert lazy.is_neg()
    for filters in ({"top_k": 3}, {"top_p": 0.5}, {"min_p": 0.5}):
        assert torch.equal(
            sampling_keep_mask(lazy, **filters), sampling_keep_mask(values, **filters)
        )
        seeded = {"seeds": 1, "positions": 2, **filters}
        assert torch.equal(sample_tokens(lazy, **seeded), sample_tokens(values, **seeded))
    sampler = Sampler(20, 1, 0)
    sampler.admit("a", [1], temperature=0)
    assert sampler.step(["a"], lazy[:1]).tokens == values[0].argmax()
    assert torch.allclose(entropy(lazy), entropy(values))


def test_a_new_mask_faults_each_of_its_pages_once():
    resource = pytest.importorskip("resource")
    # So large a mask is never reused, neither by maskcheck nor by the allocator.
    logits = torch.randn(1, 151_936).expand(450, -1)
    sampling_keep_mask(logits[:2], top_k=500, backend="numba")  # Loads the kernel.
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    mask = sampling_keep_mask(logits, top_k=500, backend="numba")
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
    assert faults < 1.5 * mask.numel() / resource.getpagesize()
