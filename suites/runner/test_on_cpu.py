"""Code that was written for a GPU gets a verdict on a CPU, or none, but never a crash."""

import os
import textwrap

import pytest
import torch

from maskcheck.errors import Unavailable
from maskcheck.kit import lift
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")

ZEROS = [
    'torch.zeros(1, device="cuda")',
    'torch.zeros(1, device=torch.device("cuda", 0))',
    'torch.zeros(1).to("cuda:0", non_blocking=True)',
    'torch.zeros(1).to(f"cuda:{0}")',
    "torch.zeros(1).cuda(non_blocking=True)",
    "torch.tensor([0.0], pin_memory=True)",
    "torch.zeros(1).pin_memory()",
    "torch.zeros(1, device=torch.cuda.current_device())",
]


def check(target):
    return run_check("log-probs", target, Options(examples=1, shipped=False, stop_at_first=True))


def lifted(tmp_path, zero, top="", sign="+"):
    source = f"""\
        import torch
        {top}
        def f(logits, tokens):
            scores = logits.double().log_softmax(-1) + {zero}
            return {sign}scores.gather(-1, tokens[..., None])[..., 0].float()"""
    (tmp_path / "ops.py").write_text(textwrap.dedent(source))
    return lift(f"{tmp_path}/ops.py:f")


@pytest.mark.parametrize("zero", ZEROS)
@pytest.mark.parametrize("at_top", [False, True])
def test_lifted_code_keeps_to_the_cpu_and_the_result_says_so(tmp_path, zero, at_top):
    place = ("ZERO", f"ZERO = {zero}") if at_top else (zero,)
    result = check(lifted(tmp_path, *place, sign="-"))
    assert [finding.property for finding in result.findings] == ["log-probs/value"]
    line = 2 if at_top else 4
    assert f"the CPU stood in for CUDA and for pinned memory: ops.py:{line}" in result.notes


def test_right_code_passes_and_torch_is_left_as_it_was(tmp_path):
    assert check(lifted(tmp_path, ZEROS[0])).status == "pass"
    with pytest.raises((AssertionError, RuntimeError)):
        torch.cuda.current_device()


def test_code_that_is_not_lifted_is_not_run():
    with pytest.raises(Unavailable, match=r"needs CUDA.*--lift"):
        check(lambda logits, tokens: logits.cuda())


KERNEL = """
import torch, triton, triton.language as tl

@triton.jit
def copy(source, out):
    tl.store(out + tl.program_id(0), tl.load(source + tl.program_id(0)))

def valid(row, vocab_size):
    words = row.tolist()
    any_bit = torch.tensor([any(words[n // 32] >> n % 32 & 1 for n in range(vocab_size))]).int()
    once, twice = torch.zeros_like(any_bit), torch.zeros_like(any_bit)
    copy[[1]](any_bit, once)
    copy[lambda meta: [1, 1]](once, twice)
    return twice
"""


@pytest.mark.slow
@pytest.mark.ci
def test_a_grid_may_be_a_list_in_the_interpreter(spawn, tmp_path):
    pytest.importorskip("triton")
    (tmp_path / "kernel.py").write_text(KERNEL)
    words = ("check", "bitmask-valid", f"{tmp_path}/kernel.py:valid", "--examples", 1)
    run = spawn("-m", "maskcheck", *words, env={**os.environ, "TRITON_INTERPRET": "1"})
    out, err = run.communicate(timeout=120)
    assert run.returncode == 0, out + err
    assert "triton-interpreter" in out
