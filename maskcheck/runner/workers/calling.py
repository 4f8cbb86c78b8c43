"""Calls one target in the current process: the caller's own, or a worker."""

import contextlib
import os
import platform
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck._version import __version__
from maskcheck.errors import CannotCheck, explain, origin
from maskcheck.kit import RUNS, Ending, Fault, Scope, Target, adapting, raise_if_unavailable
from maskcheck.kit.left_out import notes_on
from maskcheck.kit.lifting import missing_is_not_run
from maskcheck.registry import AnyContract, version_of
from maskcheck.runner import signatures
from maskcheck.runner.workers import devices


@dataclass(frozen=True)
class Loaded:
    """What is learned on loading a target."""

    keywords: frozenset[str]
    spellings: Mapping[str, str]
    """Its own names for keywords that it lacks."""
    renamed: Mapping[str, str]
    """Its own names for keywords that it is given."""
    unnamed: tuple[str, ...]
    """The keywords that go to its `**kwargs`, where it may ignore them."""
    device: str
    where: str
    environment: Mapping[str, str]
    lifting_notes: tuple[str, ...] = ()


def prepare(
    contract: AnyContract, target: Target, name: str, device: str, *, bundled: bool = False
) -> Loaded:
    import torch

    where = device.partition(":")[0]
    hardware = torch.cuda.get_device_name(device) if where == "cuda" else _processor()
    interpreted = os.environ.get("TRITON_INTERPRET") == "1" and "triton" in sys.modules
    if interpreted:
        adapting.patch_loop_bounds()
        adapting.patch_scalar_comparisons()
    if contract.ranked and torch.distributed.is_initialized():
        where = str(torch.distributed.get_backend())
        if where == "gloo" and device != "cpu":
            where = "gloo with CUDA tensors"
    elif interpreted:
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
        renamed=target.own_names if isinstance(target, signatures.Renamed) else {},
        unnamed=signatures.unnamed_keywords(contract, target),
        device=device,
        where=where,
        environment={key: value for key, value in environment.items() if value},
        # A bundled adapter states its own substitutions.
        lifting_notes=() if bundled else tuple(notes_on(target)),
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores"


def call(contract: AnyContract, target: Target, case: Any, scope: Scope, device: str) -> Any:
    """The outcome of one case, or a fault of `runs` if the target raised or broke its device."""
    try:
        # Under `-W error`, a warning about an odd but valid case would read as a fault.
        with warnings.catch_warnings(), missing_is_not_run(), _as_current(device):
            warnings.simplefilter("ignore")
            outcome = contract.call(target, case, scope, device)
    except CannotCheck:
        raise
    except (Exception, SystemExit) as error:
        raise_if_unavailable(error, device)
        sentence = f"The target raised {explain(error)}{origin(error)}."
        outcome = Fault(RUNS.name, sentence, kind=Ending.RAISED)
    if breakage := devices.breakage(device):
        # Every later call in this process would fail too, so this counts as a crash.
        return Fault(RUNS.name, f"The target broke its device: {breakage}.", kind=Ending.CRASHED)
    return outcome


def _as_current(device: str) -> contextlib.AbstractContextManager[object]:
    """Kernels launch on the current card, and `device="cuda"` allocates there."""
    import torch

    return contextlib.nullcontext() if device == "cpu" else torch.cuda.device(device)
