"""Lets the suites run from a bare checkout, and skips what needs GPUs that are not there."""

import os

import pytest

# The workers of `pytest -n auto` already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = ["maskcheck.plugin", "pytester"]

GPUS_NEEDED = {"gpu": 1, "nccl": 2}


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpus", action="store_true", help="fail, not skip, the tests that lack GPUs"
    )


def pytest_runtest_setup(item):
    for marker, needed in GPUS_NEEDED.items():
        if item.get_closest_marker(marker):
            import torch

            if (found := torch.cuda.device_count()) < needed:
                reason = f"not run: needs {needed} CUDA device(s), and torch sees {found}"
                (pytest.fail if item.config.getoption("require_gpus") else pytest.skip)(reason)
