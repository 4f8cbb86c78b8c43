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
from maskcheck.errors import CannotCheck, OwnError, explain, origin
from maskcheck.kit import RUNS, Ending, Fault, Scope, Target, as_target, raise_if_unavailable
from maskcheck.model.contract import AnyContract
from maskcheck.registry import version_of
from maskcheck.runner.workers import devices
from maskcheck.targets import interpreter as adapting
from maskcheck.targets import methods, signatures
from maskcheck.targets.callees import Building, route_to
from maskcheck.targets.lifting import on_cpu
from maskcheck.targets.lifting.left_out import Survey, survey
from maskcheck.targets.lifting.missing import missing_is_not_run
from maskcheck.targets.naming import Naming


@dataclass(frozen=True)
class Loaded:
    """What is learned on loading a target."""

    match: signatures.Match
    device: str
    where: str
    environment: Mapping[str, str]
    lifting_notes: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    """These two are a `Connection`'s."""
    building: Building = Building.NOTHING
    interpreted: bool = False
    """Its kernels run in Triton's interpreter."""

    @property
    def computes_on_cpu(self) -> bool:
        """The interpreter works on the CPU, wherever the tensors are."""
        return self.device == "cpu" or self.interpreted


def prepare(
    contract: AnyContract,
    target: Target,
    name: str,
    device: str,
    naming: Naming,
    *,
    bundled: bool = False,
) -> tuple[Target, Loaded]:
    """The target as the contract is to call it, and what is known of it."""
    import torch

    # A bundled adapter states its own substitutions.
    lifted = Survey() if bundled else survey(target)
    notes = list(lifted.notes)
    building = route_to(target, contract.signature).building
    needs_redirecting = bool(lifted.naming_cuda) and device == "cpu"
    if needs_redirecting:
        notes.append(f"the CPU stood in for CUDA and for pinned memory: {lifted.naming_cuda}")
    # An adapter has put its engine under the contract's names already.
    naming = Naming() if bundled else naming
    if wanted := contract.signature.methods:
        if needs_redirecting:
            target = methods.with_methods(target, wanted, lambda _, one: on_cpu.redirected()(one))
            target = on_cpu.redirected()(target)
        with missing_is_not_run(), devices.as_current(device):
            called, match = methods.match(contract, wanted, target, name, naming, device)
    else:
        # Fitting may build an object.
        with on_cpu.redirected() if needs_redirecting else contextlib.nullcontext():
            called, match = signatures.fitted(contract, target, name, naming)
        called = on_cpu.redirected()(called) if needs_redirecting else called
    if not bundled:
        signatures.refuse_lookalikes(match, name)
        called = _answering_for_itself(contract, called)
    where = device.partition(":")[0]
    hardware = processor() if where == "cpu" else devices.name_of(device)
    interpreted = os.environ.get("TRITON_INTERPRET") == "1" and "triton" in sys.modules
    if interpreted:
        for patch in adapting.FOR_EVERY_TARGET:
            patch()
        adapting.skip_idle_work()
    if contract.ranked and torch.distributed.is_initialized():
        where = str(torch.distributed.get_backend())
        if where == "gloo" and device != "cpu":
            where = f"gloo with {device.partition(':')[0].upper()} tensors"
    elif interpreted:
        where = "triton-interpreter"
    return called, Loaded(
        match=match,
        device=device,
        where=where,
        environment=environment(hardware, "torch", "triton", "hypothesis"),
        lifting_notes=tuple(notes),
        building=building,
        interpreted=interpreted,
    )


def _answering_for_itself(contract: AnyContract, target: Target) -> Target:
    """All that a user's target raises is its own, even where it is a part of torch."""
    if not contract.signature.builds_object:
        return as_target(target)
    return as_target(lambda *arguments, **keywords: as_target(target(*arguments, **keywords)))


def environment(hardware: str, *packages: str) -> dict[str, str]:
    known = {"hardware": hardware, "python": platform.python_version(), "maskcheck": __version__}
    known |= {package: version_of(package) for package in packages}
    return {key: value for key, value in known.items() if value}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores"


def call(contract: AnyContract, target: Target, case: Any, scope: Scope, device: str) -> Any:
    """The outcome of one case, or a fault of `runs` if the target raised or broke its device."""
    try:
        outcome = _outcome(contract, target, case, scope, device)
    except OwnError:
        # A device assert is raised by the next line that uses the device, which may be ours.
        if not devices.breakage(device):
            raise
        outcome = None
    if breakage := devices.breakage(device):
        # Every later call in this process would fail too, so this counts as a crash.
        return Fault(RUNS.name, f"The target broke its device: {breakage}.", kind=Ending.CRASHED)
    return outcome


def _outcome(contract: AnyContract, target: Target, case: Any, scope: Scope, device: str) -> Any:
    try:
        # Under `-W error`, a warning about an odd but valid case would read as a fault.
        with warnings.catch_warnings(), missing_is_not_run(), devices.as_current(device):
            warnings.simplefilter("ignore")
            return contract.call(target, case, scope, device)
    except CannotCheck:
        raise
    except (Exception, SystemExit) as error:
        raise_if_unavailable(error, device)
        sentence = f"The target raised {explain(error)}{origin(error)}."
        return Fault(RUNS.name, sentence, kind=Ending.RAISED)
