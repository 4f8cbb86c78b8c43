"""What the machine lacks is "not run", and a build that is cut short leaves no lock."""

import importlib.metadata
import subprocess
import sys
from types import SimpleNamespace

import pytest

from maskcheck import registry
from maskcheck.errors import CannotCheck, Unavailable
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.targets import interpreter as adapting
from maskcheck.targets import toolchain

BUILDS = """
from torch.utils.cpp_extension import load_inline

def valid(row, vocab_size):
    load_inline("kernel", "", build_directory={folder!r})
"""
LOOPS = """
import torch, triton, triton.language as tl

@triton.jit
def count(out, n):
    for i in range(n):
        tl.store(out, i)
    first = tl.arange(0, 2)
    tl.store(out + first, tl.load(out + first, (first < 1) & (n > 0)), (first < 1) & (n * 0.5 > 0))

def valid(row, vocab_size):
    count[(1,)](torch.zeros(1, dtype=torch.int32), 2)
    return any(int(row[t // 32]) >> t % 32 & 1 for t in range(vocab_size))
"""
MEETS_NAN = """
import torch, triton, triton.language as tl

@triton.jit
def bound(x):
    nan = tl.load(x)
    tl.store(x, tl.minimum(nan, 1.0))
    tl.store(x + 1, tl.maximum(nan, 2.0))
    tl.store(x + 2, tl.clamp(nan, 3.0, 4.0))
    tl.store(x + 3, tl.minimum(nan, 1.0, tl.PropagateNan.ALL))
    tl.store(x + 4, tl.clamp(nan, 3.0, 4.0, tl.PropagateNan.ALL))

def valid(row, vocab_size):
    x = torch.tensor([torch.nan, 0, 0, 0, 0])
    bound[(1,)](x)
    assert x.nan_to_num(-1).tolist() == [1, 2, 3, -1, -1]
    return any(int(row[t // 32]) >> t % 32 & 1 for t in range(vocab_size))
"""
WRAPS = """
import torch, triton, triton.language as tl

@triton.jit
def add_up(x):
    tl.store(x, tl.sum(tl.load(x + tl.arange(0, 2))))

def valid(row, vocab_size):
    x = torch.tensor([2**31 - 1, 1], dtype=torch.int32)
    add_up[(1,)](x)
    assert x[0] == -(2**31)
    return any(int(row[t // 32]) >> t % 32 & 1 for t in range(vocab_size))
"""
HELPERS = """
import torch, triton, triton.language as tl
from triton.runtime import interpreter
from maskcheck.targets.interpreter import skip_idle_work

@triton.jit
def double(x):
    return x + x

@triton.jit
def kernel(out):
    tl.store(out, tl.max(double(double(double(tl.arange(0, 4) + 2**28)))))

def launch():
    out, before = torch.zeros(1, dtype=torch.int32), len(patches)
    kernel[(3,)](out)
    print(int(out), len(patches) - before, tl.core.is_builtin(tl.store))

patches, patch = [], interpreter._patch_lang
interpreter._patch_lang = lambda function: patches.append(function) or patch(function)
launch()
skip_idle_work()
launch()
launch()
"""


def check(target, contract="bitmask-valid", **options):
    return run_check(contract, target, Options(device="cpu", examples=2, shipped=False, **options))


def needs_ninja(row, vocab_size):
    from torch.utils.cpp_extension import verify_ninja_availability

    verify_ninja_availability()


def runs_nvcc(row, vocab_size):
    subprocess.run(["nvcc", "--version"])


def refuses_to_import(row, vocab_size):
    raise ImportError("No CUDA toolchain found")


def sharded_without_its_package(local_logits, top_k):
    import a_package_that_is_not_installed  # noqa: F401


@pytest.mark.parametrize(
    ("target", "lacks"),
    [(needs_ninja, "ninja"), (runs_nvcc, "nvcc"), (refuses_to_import, "a pack")],
)
def test_a_users_target_that_lacks_a_tool_is_not_run(monkeypatch, tmp_path, target, lacks):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match=f"the target needs {lacks}"):
        check(target)


def test_a_sharded_target_that_lacks_a_package_is_not_run():
    target = lambda logits, top_k: sharded_without_its_package(logits, top_k)  # noqa: E731
    with pytest.raises(Unavailable, match="a_package_that_is_not_installed"):
        check(target, "sharded-keep-mask", world_size=1)


def test_a_missing_data_file_and_a_wrong_import_are_still_findings(tmp_path):
    def imports_a_wrong_name(row, vocab_size):
        from json import no_such_name  # noqa: F401

    assert check(imports_a_wrong_name).status == "fail"
    assert check(lambda row, vocab_size: (tmp_path / "table").read_bytes()).status == "fail"


@pytest.mark.parametrize("lacks", ["nvcc", "ninja"])
def test_xgrammars_cuda_kernel_is_not_run_without_its_tools(monkeypatch, lacks):
    monkeypatch.setattr(toolchain, "is_installed", lambda tool: tool != lacks)
    target = registry.bundled("bitmask-apply")["xgrammar-cuda"]
    assert target.why_unavailable() == f"{lacks} is not installed"


@pytest.mark.parametrize(
    ("contract", "target", "package", "too_old", "oldest"),
    [
        ("bitmask-apply", "xgrammar", "xgrammar", "0.1.27", "0.1.32"),
        ("grammar-matcher", "xgrammar", "xgrammar", "0.2.0", "0.2.9"),
        ("guided-decoder", "fast", "xgrammar", "0.1.18", "0.1.23"),
        ("grammar-matcher", "llguidance", "llguidance", "1.6.1", "1.7.0"),
        ("guided-decoder", "fast-llguidance", "llguidance", "1.6.1", "1.7.0"),
        ("keep-mask", "transformers", "transformers", "4.38.0", "4.41.0"),
    ],
)
def test_an_adapter_is_not_run_outside_its_versions(
    monkeypatch, contract, target, package, too_old, oldest
):
    monkeypatch.setattr(importlib.metadata, "version", lambda name: too_old)
    with pytest.raises(Unavailable, match=f"{package} {too_old} is installed"):
        check(target, contract)
    monkeypatch.setattr(importlib.metadata, "version", lambda name: oldest)
    assert registry.bundled(contract)[target].why_unavailable() == ""


def test_an_interpreter_that_cannot_be_patched_is_not_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", SimpleNamespace(__version__="3.4.0"))
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    with pytest.raises(Unavailable, match=r"needs Triton 3\.6 or later"):
        adapting.patch_interpreter.__wrapped__()


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("source", [LOOPS, MEETS_NAN, WRAPS], ids=["loops", "nan", "sum"])
def test_a_users_kernel_acts_in_the_interpreter_as_when_compiled(source, tmp_path, monkeypatch):
    """The loop matters on Triton 3.6 and earlier. The slow workflow runs it there."""
    pytest.importorskip("triton")
    (tmp_path / "kernel.py").write_text(source)
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    result = check(f"{tmp_path}/kernel.py:valid")
    assert (result.status, result.where) == ("pass", "triton-interpreter")


@pytest.mark.slow
@pytest.mark.ci
def test_the_interpreter_skips_idle_work_and_gives_the_same_results(tmp_path, monkeypatch):
    pytest.importorskip("triton", minversion="3.6")
    (tmp_path / "helpers.py").write_text(HELPERS)
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    printed = subprocess.check_output([sys.executable, tmp_path / "helpers.py"], text=True)
    results, patches, restored = zip(*map(str.split, printed.splitlines()), strict=True)
    # The largest value is 2**31 + 24, which wraps around in 32 bits.
    assert set(results) == {str(-(2**31) + 24)}
    assert int(patches[0]) > 9
    assert patches[1:] == ("2", "2")  # Once for the kernel's module, and once for Triton's own.
    assert set(restored) == {"True"}


@pytest.mark.slow
@pytest.mark.ci
def test_a_time_out_during_a_build_is_no_finding_and_leaves_no_lock(tmp_path, monkeypatch):
    (tmp_path / "builds.py").write_text(BUILDS.format(folder=str(tmp_path)))
    # torch takes its lock, and then runs ninja.
    (tmp_path / "ninja").write_text(f"#!/bin/sh\nls {tmp_path} >{tmp_path}/seen\nexec sleep 600\n")
    (tmp_path / "ninja").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(CannotCheck, match="still building a kernel after 5 s"):
        check(f"{tmp_path}/builds.py:valid", timeout=5)
    assert "lock" in (tmp_path / "seen").read_text().split()
    assert not (tmp_path / "lock").exists()


SLOW_TO_COMPILE = """
import time
import numba

def part(): ...

@numba.extending.overload(part)
def compile_part():
    time.sleep(600)

@numba.njit
def kernel():
    return part()

def valid(row, vocab_size):
    return kernel()
"""


@pytest.mark.slow
def test_a_time_out_while_numba_compiles_is_no_finding(tmp_path):
    pytest.importorskip("numba")
    (tmp_path / "compiles.py").write_text(SLOW_TO_COMPILE)
    with pytest.raises(CannotCheck, match="still building a kernel after 5 s"):
        check(f"{tmp_path}/compiles.py:valid", timeout=5)
