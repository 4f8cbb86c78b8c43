"""python -m benchmarks.speed"""

import argparse
import dataclasses
import importlib.metadata
import importlib.util
import json
import os
import platform
import re
import sys
import time
from pathlib import Path

import torch

from benchmarks.speed import bitmask, gpu_steps, keep_mask, report, sample, sharded, step
from benchmarks.speed.timing import Race

PARTS = {
    "published-shape": keep_mask.published_shape,
    "gpu-steps": gpu_steps.races,
    "keep-mask": keep_mask.races,
    "scaling": keep_mask.scaling,
    "apply": bitmask.apply_races,
    "validity": bitmask.validity_races,
    "sharded": sharded.races,
    "sample": sample.races,
    "step": step.races,
    "step-scaling": step.scaling,
}
_PACKAGES = (
    "torch",
    "numpy",
    "numba",
    "triton",
    "transformers",
    "xgrammar",
    "vllm",
    "flashinfer-python",
)


def _hardware(device: str) -> str:
    if device == "cuda":
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = named[1] if named else platform.machine()
    return f"{name}, {torch.backends.cpu.get_cpu_capability()}"


def _setting(device: str, load: float, seconds: float) -> dict[str, str]:
    installed = {found.name.lower(): found.version for found in importlib.metadata.distributions()}
    return {
        "device": device,
        "hardware": _hardware(device),
        "threads": str(torch.get_num_threads()),
        "ranks meet on": sharded.backend_for(device),
        "load average at the start": f"{load:.1f}",
        "seconds": f"{seconds:.0f}",
        **{name: installed[name] for name in _PACKAGES if name in installed},
    }


def _write(
    folder: Path, races: list[Race], setting: dict[str, str], not_run: dict[str, str]
) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    stem = folder / ("benchmarks" if setting["device"] == "cpu" else "benchmarks-cuda")
    plot = None
    if importlib.util.find_spec("matplotlib") is None:
        not_run["the plot"] = "matplotlib is not installed"
    elif any(race.work == keep_mask.BOTH for race in races):
        plot = stem.with_suffix(".png")
        report.draw(races, f"Keep masks on {setting['hardware']}", plot)
    rows = [dataclasses.asdict(race) for race in races]
    results = {"format": 1, "setting": setting, "not_run": not_run, "races": rows}
    stem.with_suffix(".json").write_text(json.dumps(results, indent=1) + "\n")
    page = stem.with_suffix(".md")
    page.write_text(report.page(races, setting, not_run, plot.name if plot else None))
    return page


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed", description="Time maskcheck.fast beside its peers."
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), help="default: cuda if there is one")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--only", choices=PARTS, action="append", help="run this part; repeatable")
    which.add_argument(
        "--publish", action="store_true", help="write to reports/, not reports/latest/"
    )
    which.add_argument("--list", action="store_true", help="print the names of the parts")
    parser.add_argument("--out", type=Path, default=Path("reports/latest"), metavar="DIR")
    args = parser.parse_args()
    if args.list:
        print(*PARTS)
        return 0
    device = args.device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda, but torch sees no CUDA device")

    began, load = time.perf_counter(), os.getloadavg()[0]
    races: list[Race] = []
    not_run: dict[str, str] = {}
    for part in args.only or PARTS:
        print(f"{time.perf_counter() - began:4.0f} s  {part}", file=sys.stderr)
        races += PARTS[part](device, not_run)
    # A peer's wrong answer is marked in the results. One of ours fails the run.
    wrong = [race for race in races if any(name.startswith("fast") for name in race.wrong)]
    folder = Path("reports") if args.publish and not wrong else args.out
    page = _write(folder, races, _setting(device, load, time.perf_counter() - began), not_run)
    if device == "cpu":
        print(report.goals(races))
    for race in wrong:
        print(f"WRONG {race}")
    print(f"Results: {page}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
