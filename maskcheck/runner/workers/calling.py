"""Calls one target in the current process: the caller's own, or a worker."""

import os
import platform
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck._version import __version__
from maskcheck.errors import CannotCheck, Unavailable, explain, origin
from maskcheck.kit import RUNS, Ending, Fault, Scope, Target
from maskcheck.kit.lifting import missing_is_not_run
from maskcheck.registry import AnyContract, version_of
from maskcheck.runner import signatures
from maskcheck.runner.workers.importing import lacks_package


@dataclass(frozen=True)
class Loaded:
    """What is learned on loading a target."""

    keywords: frozenset[str]
    spellings: Mapping[str, str]
    """Its own names for keywords that it lacks."""
    device: str
    where: str
    environment: Mapping[str, str]


def prepare(contract: AnyContract, target: Target, name: str, device: str) -> Loaded:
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
    return Loaded(
        keywords=signatures.bind(contract, target, name),
        spellings=signatures.other_spellings(contract, target),
        device=device,
        where=where,
        environment={key: value for key, value in environment.items() if value},
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores"


def call(contract: AnyContract, target: Target, case: Any, scope: Scope, device: str) -> Any:
    """The outcome of one case, or a fault of `runs` if the target raised."""
    try:
        # Under `-W error`, a warning about an odd but valid case would read as a fault.
        with warnings.catch_warnings(), missing_is_not_run():
            warnings.simplefilter("ignore")
            return contract.call(target, case, scope, device)
    except CannotCheck:
        raise
    except (Exception, SystemExit) as error:
        what = explain(error) + origin(error)
        if lacks_package(error):
            raise Unavailable(f"the target needs a package that is missing: {what}") from None
        return Fault(RUNS.name, f"The target raised {what}.", kind=Ending.RAISED)
