"""The parts of `make gpu`, the most informative first."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch

from benchmarks.speed.__main__ import PARTS as BENCHMARKS
from maskcheck import registry

ROOT = Path(__file__).parents[2]
SHARE_A_CARD = "NCCL_MULTI_RANK_GPU_ENABLE"
# A part of their own, since they spend minutes on compiling.
_DRAW_TESTS = ROOT / "suites/fast/test_gpu_draws.py"
_FIRST_NCCL_THAT_SHARES = (2, 30)
_FIRST_BENCHMARKS = ("published-shape", "gpu-steps")
# Of a part's time, this much is search. The rest is left for compiling and shrinking.
_SEARCH_SECONDS = 180


@dataclass(frozen=True)
class Part:
    name: str
    command: tuple[str, ...] = ()
    """What follows `python -m`. The part's own folder is added as the last argument."""
    environment: Mapping[str, str] = field(default_factory=dict)
    not_run: str = ""
    """Why this machine cannot run it, if it cannot."""
    left_out: tuple[str, ...] = ()
    """Targets that cannot run here, each with the reason."""


def _tests(name: str, marks: str, files: list[Path], not_run: str = "") -> Part:
    paths = [str(path.relative_to(ROOT)) for path in files]
    command = ("pytest", "-q", "-m", marks, "--require-gpus", *paths, "--basetemp")
    return Part(name, command, not_run=not_run)


def _test_files(marker: str) -> list[Path]:
    """Collecting the other files would import packages that a GPU machine need not have."""
    files = sorted(ROOT.glob("suites/**/test_*.py"))
    return [path for path in files if f"pytest.mark.{marker}" in path.read_text()]


def _benchmark(name: str) -> Part:
    return Part(f"speed-{name}", ("benchmarks.speed", "--device", "cuda", "--only", name, "--out"))


def _why_ranks_cannot_share() -> str:
    if os.environ.get(SHARE_A_CARD) != "1":
        return f"it is experimental in NCCL; set {SHARE_A_CARD}=1 to try it"
    if torch.cuda.nccl.version() < _FIRST_NCCL_THAT_SHARES:
        return "it needs NCCL 2.30 or later"
    return ""


def _checks(contract: registry.AnyContract, ours: bool, cards: int) -> Iterator[Part]:
    """The parts that check either maskcheck.fast or the engines against one contract."""
    name = f"{'fast' if ours else 'engines'}-{contract.name}"
    targets = {
        target.adapter.name: target.why_unavailable()
        for target in registry.bundled(contract.name).values()
        if target.ours == ours and "cuda" in target.adapter.devices
    }
    if not targets or not contract.signature.uses_device:
        return
    left_out = tuple(f"{target}: {why}" for target, why in targets.items() if why)
    chosen = [f"--target={target}" for target, why in targets.items() if not why]

    def part(suffix: str, device: str, *options: str, share: str = "0", not_run: str = "") -> Part:
        # A first call may compile for minutes, which is not a hang.
        limits = (f"--budget={_SEARCH_SECONDS}", "--timeout=300")
        words = ("maskcheck", "run", f"--contract={contract.name}", *chosen, f"--device={device}")
        not_run = not_run if chosen else "none of its targets can run here"
        command = (*words, *limits, *options, "--report")
        return Part(name + suffix, command, {SHARE_A_CARD: share}, not_run, left_out)

    if not contract.ranked:
        yield part("", "cuda")
        return
    yield part("-nccl-1", "cuda", "--world-size=1")
    yield part("-gloo-3", "cuda:0", "--world-size=3")
    if cards > 1:
        yield part("-nccl-2", "cuda", "--world-size=2")
    else:
        yield part(
            "-nccl-2", "cuda", "--world-size=2", share="1", not_run=_why_ranks_cannot_share()
        )


def all_parts(cards: int) -> list[Part]:
    kernel_tests = [path for path in _test_files("gpu") if path.parent.name == "fast"]
    other_tests = [path for path in _test_files("gpu") if path not in kernel_tests]
    contracts = registry.contracts()
    return [
        _tests("kernels", "gpu and not nccl", [p for p in kernel_tests if p != _DRAW_TESTS]),
        _tests("draw-kernels", "gpu", [_DRAW_TESTS]),
        *map(_benchmark, _FIRST_BENCHMARKS),
        *(part for contract in contracts for part in _checks(contract, True, cards)),
        *(part for contract in contracts for part in _checks(contract, False, cards)),
        _tests("other-tests", "gpu and not nccl", other_tests),
        _tests("nccl-tests", "nccl", _test_files("nccl"), "" if cards > 1 else "it needs two GPUs"),
        *(_benchmark(name) for name in BENCHMARKS if name not in _FIRST_BENCHMARKS),
    ]
