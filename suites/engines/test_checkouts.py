"""Engines that are named by a checkout. The checkouts here are small imitations, not their code."""

import os
import subprocess

import pytest
import torch

from maskcheck import registry
from maskcheck.kit import lift
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

ROW_CHECK = """
from ...bindings import needs_a_gpu

def row_has_valid_token(row, vocab_size_padded):
    return bool(row.any())
"""
MASKS = "def sampling_keep_mask(logits, *, top_k):\n    return logits >= logits.topk(top_k).values"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    def write(file, source):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(source)
        (tmp_path / file.partition("/")[0] / "__init__.py").write_text("raise OSError('no CUDA')")
        monkeypatch.syspath_prepend(tmp_path)

    return write


def test_a_checkout_is_checked_without_importing_it_and_named_by_its_commit(checkout, tmp_path):
    checkout("tensorrt_llm/_torch/pyexecutor/guided_decoder.py", ROW_CHECK)
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "--short", "HEAD"], text=True).strip()
    result = run_check("bitmask-valid", "tensorrt-llm", Options(examples=20, stop_at_first=True))
    assert result.version == f"tensorrt-llm checkout {commit}"
    assert result.status == "fail"  # It counts the bits past the vocabulary.


@pytest.mark.parametrize("file", ["ops/sampling/policy.py", "integrations/sampling.py"])
def test_rl_kernels_masks_are_found_in_either_place(checkout, file):
    checkout(f"rl_engine/{file}", MASKS)
    target = registry.bundled("keep-mask")["rl-kernel"]
    assert target.why_unavailable() == ""
    assert target.adapter.load()(torch.tensor([[0.0, 1.0]]), top_k=1).tolist() == [[False, True]]


def test_a_release_is_held_to_the_versions_and_a_checkout_is_not(checkout, tmp_path):
    checkout("vllm/v1/sampler.py", "")
    target = registry.bundled("keep-mask")["vllm-triton-cuda"]
    assert target.why_unavailable() == ""
    (tmp_path / "vllm-0.11.0.dist-info").mkdir()
    (tmp_path / "vllm-0.11.0.dist-info/METADATA").write_text("Name: vllm\nVersion: 0.11.0\n")
    os.utime(tmp_path, (0, 0))  # importlib.metadata remembers a folder until its time changes.
    assert "vllm 0.11.0 is installed" in target.why_unavailable()


def test_lift_keeps_a_replaced_global_when_its_import_runs_for_another(tmp_path):
    (tmp_path / "file.py").write_text(
        "from math import e, pi\nfrom no_such_package import traced\n"
        "@traced\ndef both():\n    return e > 2, pi\n"
    )
    both = lift(f"{tmp_path}/file.py:both", replacing={"pi": 3, "traced": lambda f: f})
    assert both() == (True, 3)
