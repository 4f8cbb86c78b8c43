"""Every contract on every bundled target."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

from maskcheck import contracts, engines
from maskcheck.corpus import known
from maskcheck.engines.base import Bundled
from maskcheck.errors import CannotCheck, unknown
from maskcheck.runner import session
from maskcheck.runner.check import Progress, run_check
from maskcheck.runner.options import Options
from maskcheck.runner.results import Result, not_run


def absent(target: Bundled) -> str:
    """Why a target's engine cannot be here, as far as can be told without importing it."""
    missing = not target.ours and not known.version_of(target.package)
    return f"{target.package} is not installed" if missing else ""


def run_matrix(
    contract_names: Sequence[str],
    target_names: Sequence[str],
    options: Options,
    progress_of: Callable[[str, str], Progress],
) -> Iterator[Result]:
    chosen = [contracts.load(name) for name in dict.fromkeys(contract_names or contracts.NAMES)]
    every = [target for contract in chosen for target in engines.targets(contract.name).values()]
    for name in set(target_names) - {target.name for target in every}:
        raise unknown("bundled target", name, dict.fromkeys(target.name for target in every))
    targets = [target for target in every if target.name in (target_names or [target.name])]
    if options.device.startswith("cuda"):
        import torch

        # A missing GPU must end the run, and not become a row of things that did not run.
        ranks = (options.world_size or 2) if any(contract.ranked for contract in chosen) else 1
        session.pick_device(options.device, ("cuda",), torch.cuda.device_count(), ranks)
    known.read_all(options.known)
    options = dataclasses.replace(options, known=(*known.BUNDLED, *options.known))
    slow_allowed = options.profile == "nightly" or target_names
    present = sum(not absent(target) for target in targets)
    options = dataclasses.replace(options, budget=options.budget / max(1, present))

    for target in targets:
        reason = absent(target)
        if target.nightly_only and not slow_allowed:
            reason = reason or f"left to --profile nightly: {target.nightly_only}"
        if reason:
            yield not_run(target.contract, target.name, reason, ours=False)
            continue
        try:
            progress = progress_of(target.contract, target.name)
            yield run_check(target.contract, target.name, options, progress)
        except CannotCheck as error:
            ours = target.ours and options.device.partition(":")[0] in ("auto", *target.devices)
            yield not_run(target.contract, target.name, str(error), ours=ours)
