"""The targets that the nightly job must run in one environment. Run it with that one's Python.

    python .ci/expected.py targets NAME DEVICE        print their number, and options that run them
    python .ci/expected.py ran NAME DEVICE REPORT...  fail if one did not run

NAME is `main`, or an environment of `environments.yaml`. By itself, `maskcheck run` passes over a
target whose engine is missing, too new, or no longer loads. CONTRACTS narrows the targets, as it
narrows the job.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from environments import ENVIRONMENTS, MAIN_PACKAGES

from maskcheck import CannotCheck, registry
from maskcheck.kit import Adapter
from maskcheck.report.files import read_report


def _is_for_another_release(target: registry.Bundled) -> bool:
    package = target.engine.package
    installed, wanted = registry.version_of(package), target.adapter.needs.get(package, "")
    # An engine that is missing or unsupported excuses none of its targets.
    is_supported = bool(installed) and registry.in_range(installed, target.engine.versions)
    return is_supported and not registry.in_range(installed, wanted)


def _has_its_device(adapter: Adapter, name: str, device: str) -> bool:
    if "cpu" not in adapter.devices:
        # On the stand-in, torch is a CPU build, and cannot run an engine's own CUDA code.
        return device == "cuda" and torch.version.cuda is not None
    # An engine's targets each take the best device that they support. The main ones are given one.
    uses_device = registry.contract(adapter.contract).signature.uses_device
    return name != "main" or device in adapter.devices or not uses_device


def expected(name: str, device: str) -> list[Adapter]:
    contracts = os.environ.get("CONTRACTS", "").split()
    if name == "main":
        packages, without = MAIN_PACKAGES, ()
    else:
        environment = ENVIRONMENTS[name]
        packages, without = (environment.engine, *environment.also), environment.without
    return [
        target.adapter
        for contract in contracts or [one.name for one in registry.contracts()]
        for target in registry.bundled(contract).values()
        if target.engine.package in packages
        and target.adapter.needs.keys().isdisjoint(without)
        and _has_its_device(target.adapter, name, device)
        and not _is_for_another_release(target)
    ]


def print_options(name: str, device: str) -> None:
    if device == "cuda" and not torch.cuda.device_count():
        sys.exit(f"The torch {torch.__version__} of the environment {name} sees no GPU.")
    adapters = expected(name, device)
    if not adapters and not os.environ.get("CONTRACTS"):
        sys.exit(f"No adapter is written for the release that the environment {name} holds.")
    options = [f"--contract={one.contract}" for one in adapters]
    options += [f"--target={one.name}" for one in adapters]
    print(len(adapters), *dict.fromkeys(options))


def not_run(adapters: Sequence[Adapter], reports: Sequence[str]) -> list[str]:
    """A target must have run each time that it appears, as it does at each number of ranks."""
    results = [result for report in reports for result in read_report(Path(report)).results]
    lines = []
    for adapter in adapters:
        own = [r for r in results if (r.contract, r.target) == (adapter.contract, adapter.name)]
        reasons = [r.not_run for r in own if r.not_run] if own else ["it is not in the report"]
        lines += [f"{adapter.contract} {adapter.name} did not run: {why}" for why in set(reasons)]
    return lines


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["targets", name, device]:
            print_options(name, device)
        case ["ran", name, device, *reports]:
            adapters = expected(name, device)
            try:
                lines = not_run(adapters, reports)
            except CannotCheck as error:
                lines = [str(error)]
            if lines:
                sys.exit("\n".join(lines))
            print(f"All {len(adapters)} expected targets ran.")
        case _:
            sys.exit(__doc__)
