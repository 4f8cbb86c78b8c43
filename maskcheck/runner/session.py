"""Loads and calls one target in the current process: the caller's own, or a worker."""

import os
import platform
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck._version import __version__
from maskcheck.contracts.base import Contract, Mishap, Scope, Target
from maskcheck.corpus.known import version_of
from maskcheck.errors import CannotCheck, explain, origin
from maskcheck.runner import targets


@dataclass(frozen=True)
class Loaded:
    """What is learned on loading a target."""

    keywords: frozenset[str]
    device: str
    where: str
    environment: Mapping[str, str]


def pick_device(asked: str, supported: tuple[str, ...], gpus: int, ranks: int) -> str:
    """The device to use, when `ranks` processes on one machine each need their own."""
    kind, _, index = asked.partition(":")
    if asked == "auto":
        usable = [device for device in supported if device == "cpu" or gpus >= ranks]
        if not usable:
            raise CannotCheck("it needs a CUDA device, and torch sees none")
        return usable[0]
    if kind not in supported:
        raise CannotCheck(f"it runs only on {' or '.join(supported)}, not on {asked}")
    if kind == "cuda" and ranks > 1 and index:
        raise CannotCheck("each rank takes its own GPU; choose them with CUDA_VISIBLE_DEVICES")
    if kind == "cuda" and ranks > max(gpus, 1):
        raise CannotCheck(f"NCCL needs a GPU for each of {ranks} ranks, and torch sees {gpus}")
    if kind == "cuda" and int(index or 0) >= gpus:
        raise CannotCheck(f"there is no device {asked}: torch sees {gpus} CUDA devices")
    return asked


def prepare(contract: Contract[Any], target: Target, name: str, device: str) -> Loaded:
    import torch

    where = device.partition(":")[0]
    hardware = torch.cuda.get_device_name(device) if where == "cuda" else _processor()
    if contract.ranked and torch.distributed.is_initialized():
        where = str(torch.distributed.get_backend())
    elif os.environ.get("TRITON_INTERPRET") == "1" and "triton" in sys.modules:
        where = "triton-interpreter"
    environment = {
        "hardware": hardware,
        "python": platform.python_version(),
        "maskcheck": __version__,
        **{package: version_of(package) for package in ("torch", "triton", "hypothesis")},
    }
    keywords = targets.bind(contract, target, name)
    return Loaded(keywords, device, where, {k: v for k, v in environment.items() if v})


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores"


def call(contract: Contract[Any], target: Target, case: Any, scope: Scope, device: str) -> Any:
    """The outcome of one case, or a `Mishap`."""
    try:
        # Under `-W error`, a warning about an odd but valid case would read as a fault.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return contract.call(target, case, scope, device)
    except (Exception, SystemExit) as error:
        sentence = f"The target raised {explain(error)}{origin(error)}."
        return Mishap("raised", sentence)
