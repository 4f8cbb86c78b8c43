"""The Triton kernels in the interpreter."""

import itertools
import os
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch

from maskcheck.fast import (
    apply_token_bitmask_inplace,
    rows_have_valid_token,
    sampling_keep_mask,
    vocab_parallel_sampling_keep_mask,
)
from maskcheck.targets import interpreter
from suites.fast import triton_draws, triton_steps
from suites.fast.inputs import (
    around_a_cut,
    awkward_call,
    check_shard_by_shard,
    choose_path,
    noise,
    random_words,
)
from suites.fast.test_global_state import STATES, WITH_BACK_ENDS, assert_unchanged

pytest.importorskip("triton")

IN_CI = [pytest.mark.slow, pytest.mark.ci]
DRAWS = {"Sampler", "sample_tokens", "verify_drafts", "apply_penalties_inplace"}
OTHERS = WITH_BACK_ENDS.keys() - DRAWS


def prepare_the_interpreter():
    interpreter.patch_nan_handling()
    interpreter.skip_idle_work()


def assert_same_as_torch(x, **given):
    expected = sampling_keep_mask(x, backend="torch", **given)
    assert torch.equal(sampling_keep_mask(x, backend="triton", **given), expected), (x, given)
    shard = vocab_parallel_sampling_keep_mask(
        x, real_vocab_size=x.shape[1], backend="triton", **given
    )
    assert torch.equal(shard, expected), (x, given)


def awkward_calls(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        x, given = awkward_call(rng)
        choose_path(rng, setattr)
        assert_same_as_torch(x, **given)
        check_shard_by_shard(rng, backend="triton")


def global_states(names):
    for name, state in itertools.product(sorted(names), STATES):
        # Autocast trips over the half type that is not its own.
        other_half = torch.float16 if state.endswith("bfloat16") else torch.bfloat16
        assert_unchanged(name, state, "triton", [other_half])


def edges():
    from benchmarks.speed.passes import gpu_tiles
    from maskcheck.fast._triton import keep_mask

    # The weights are the torch back end's, to the last bit.
    x = noise(1, 3000)
    assert_same_as_torch(x.expand(41, -1), top_p=around_a_cut(x, 200))

    # Several programs to a row, a partial last one, a tie that spans them, and two chunks of rows.
    with gpu_tiles(), mock.patch.object(keep_mask, "CHUNK_LOGITS", 9000):
        assert_same_as_torch((noise(2, 8500) / 9).round(), top_k=[0, 3000], top_p=0.4321)
        check_shard_by_shard(random.Random(0), backend="triton")
        words = random_words(5, 700) * (noise(5, 1) > 0)
        words[:, :-1] = 0
        valid = rows_have_valid_token(words, 32 * 700 - 30, backend="triton")
        assert valid.tolist() == (words[:, -1] & 3 != 0).tolist()

    # A row that starts past 2**31 elements. The memory between the rows is never touched.
    far = torch.empty(2**31 + 4, dtype=torch.float16).as_strided((3, 4), (2**30, 1))
    far.copy_(torch.eye(3, 4))
    apply_token_bitmask_inplace(far, torch.tensor([[15], [15], [7]]).int(), backend="triton")
    assert far[:, 3].tolist() == [0, 0, -torch.inf]
    assert torch.equal(sampling_keep_mask(far, top_k=1, backend="triton"), far == 1)


def draws(count, seed):
    triton_draws.awkward_draws(count, seed)
    triton_draws.awkward_chains(2 * count, seed)
    triton_draws.awkward_penalties(2 * count, seed)
    triton_draws.the_first_and_last_coin()
    triton_steps.awkward_schedules(count // 5, seed, steps=min(count, 8))


def draws_on_a_gpus_tiles():
    from benchmarks.speed.passes import gpu_tiles

    with gpu_tiles():
        triton_draws.wide_draws()
        triton_draws.wide_and_long_chains()
        triton_steps.long_lists()


def pass_counts():
    from benchmarks.speed import keep_mask, logits, passes

    for kind in logits.SYNTHETIC:
        x = logits.synthetic(kind, 1, 32_000).bfloat16()
        for work, filters in keep_mask.WORK.items():
            mask, loaded = passes.count_loads(x, **filters)
            assert torch.equal(mask, sampling_keep_mask(x, **filters, backend="torch"))
            assert 1 < loaded.logits <= passes.MOST_PASSES[work], (kind, work, loaded)


@pytest.mark.parametrize(
    "call",
    [
        "awkward_calls(6, seed=0)",
        pytest.param("draws(5, seed=0)", marks=IN_CI),
        pytest.param("draws_on_a_gpus_tiles()", marks=pytest.mark.slow),
        pytest.param("draws(60, seed=1)", marks=pytest.mark.slow),
        pytest.param("edges()", marks=IN_CI),
        pytest.param("global_states(OTHERS)", marks=IN_CI),
        pytest.param("global_states(DRAWS)", marks=pytest.mark.slow),
        pytest.param("pass_counts()", marks=IN_CI),
        pytest.param("awkward_calls(300, seed=1)", marks=pytest.mark.slow),
    ],
)
def test_in_the_interpreter(call):
    """Runs in a process of its own, because Triton chooses its interpreter on import."""
    program = f"from {__name__} import *; prepare_the_interpreter(); {call}"
    run = subprocess.run(
        [sys.executable, "-c", program],
        env={**os.environ, "TRITON_INTERPRET": "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
