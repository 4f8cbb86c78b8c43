"""On a CPU, a step takes no more extra memory than its logits, whatever its requests ask for."""

import ctypes
import itertools
import re
import sys
from pathlib import Path

import pytest
import torch

from maskcheck.fast import Sampler, sample_tokens, verify_drafts
from suites.fast.inputs import noise
from suites.fast.test_sampler import BACKENDS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="not run: needs Linux's /proc")

VOCAB = 151_936
ROW_BYTES = 4 * VOCAB
SCRATCH_ROWS = {"numba": 6, "torch": 16}
"""Rows of float32 for each thread, as the manual gives them."""
MIXES = {
    "greedy": [{"temperature": 0}],
    "one row without top-k": [{"top_k": 0}, *[{"top_k": 50}] * 1000],
    "every path": [
        {"temperature": 0},
        {"temperature": 0.8},
        {"top_k": 50, "top_p": 0.9},
        {"top_k": 100_000},
        {"top_p": 0.9},
        {"top_p": 0.99, "temperature": 50},
        {"min_p": 1e-4},
    ],
}
EXTRAS = {"frequency_penalty": 0.5, "min_tokens": 99, "bad_words": [[1]], "logprobs": 2}


def resident(field):
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+) kB", status)[1])


def extra_bytes(call):
    """How far the process's peak rises above what it holds now. Kernels allocate outside torch."""
    ctypes.CDLL(None).malloc_trim(0)  # Memory that was freed but kept would hide an allocation.
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before = resident("VmRSS")
    call()
    return resident("VmHWM") - before


def with_sampler(logits, requests, backend):
    sampler = Sampler(VOCAB, len(logits), 0, backend=backend)
    for row, request in enumerate(requests):
        sampler.admit(row, [1], range(0, VOCAB, 5000), **request, **(EXTRAS if row % 2 else {}))
    return lambda: sampler.step(range(len(logits)), logits)


def with_sample_tokens(logits, requests, backend):
    defaults = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0}
    given = {name: [one.get(name, off) for one in requests] for name, off in defaults.items()}
    return lambda: sample_tokens(logits, **given, backend=backend)


def with_verify_drafts(logits, requests, backend):
    target = logits.softmax(1).view(-1, 2, VOCAB)
    draft = target[:, 1:].clone()
    greedy = torch.tensor([one.get("temperature") == 0 for one in requests[: len(target)]])
    drafts = draft.argmax(2)
    return lambda: verify_drafts(target, draft, drafts, greedy=greedy, backend=backend)


@pytest.fixture
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def test_the_measure_sees_a_copy_of_the_logits():
    logits = noise(1, VOCAB).repeat(16, 1)
    assert extra_bytes(logits.clone) > 0.9 * logits.nbytes


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("prepare", [with_sampler, with_sample_tokens, with_verify_drafts])
@pytest.mark.parametrize(
    ("rows", "mix"),
    [
        (14, "every path"),
        *(pytest.param(320, mix, marks=pytest.mark.slow) for mix in MIXES),
    ],
)
def test_a_step_takes_at_most_its_logits_and_a_few_rows(one_thread, backend, prepare, rows, mix):
    logits = noise(2, VOCAB).bfloat16().repeat(rows // 2, 1)
    requests = list(itertools.islice(itertools.cycle(MIXES[mix]), rows))
    call = prepare(logits, requests, backend)
    call()  # Loads the code.
    # The kernels need nothing for each row of the batch.
    allowed = SCRATCH_ROWS[backend] * ROW_BYTES + (logits.nbytes if backend == "torch" else 0)
    assert extra_bytes(call) <= allowed
