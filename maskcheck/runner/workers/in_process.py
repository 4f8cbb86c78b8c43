"""Runs a target in the caller's own process."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

from maskcheck.errors import CannotCheck
from maskcheck.kit import Ending, Fault, Scope, Target
from maskcheck.model.contract import AnyContract
from maskcheck.runner.workers import calling
from maskcheck.runner.workers.isolated import Isolated
from maskcheck.targets.naming import Naming


class InProcess:
    """Calls the target directly, so that closures and debuggers work.

    After a device assert, no call in this process can use the GPU again. The check then goes on in
    the worker that `isolate` starts. Without one, it ends with the finding that it has.
    """

    world_size = 1

    def __init__(
        self,
        contract: AnyContract,
        function: Target,
        name: str,
        device: str,
        naming: Naming,
        isolate: Callable[[], Isolated] | None,
    ) -> None:
        self._contract, self._isolate = contract, isolate
        self._worker: Isolated | None = None
        self._broken_by = ""
        """The case that broke the device, if one has."""
        self._function, self.loaded = calling.prepare(contract, function, name, device, naming)

    @property
    def restarts(self) -> float:
        return bool(self._broken_by) + (self._worker.restarts if self._worker else 0.0)

    def call(self, case: Any, scope: Scope, upcoming: Any = None) -> Any:
        """One process can do nothing about the `upcoming` case in advance."""
        if self._broken_by:
            return self._replacement().call(case, scope)
        outcome = calling.call(self._contract, self._function, case, scope, self.loaded.device)
        if not isinstance(outcome, Fault):
            return [outcome] if self._contract.ranked else outcome
        if outcome.kind == Ending.CRASHED:
            self._broken_by = "; ".join(self._contract.cases.show(case))
        return outcome

    def _replacement(self) -> Isolated:
        if self._isolate is None:
            raise CannotCheck(
                f"the check ended early: the target broke its device on {self._broken_by}. "
                "Define it at the top level of a file, so that a new process can go on"
            )
        self._worker = self._worker or self._isolate()
        return self._worker

    def restart(self) -> None:
        """A function in this process cannot be started afresh, but its replacement can."""
        if self._worker:
            self._worker.restart()

    close = restart


@contextlib.contextmanager
def settings_restored() -> Iterator[None]:
    """Undoes what a target changes for the whole process, which the next target would meet."""
    import torch

    environment, folder = dict(os.environ), os.getcwd()
    dtype, device = torch.get_default_dtype(), torch.get_default_device()
    grad = torch.is_grad_enabled()
    deterministic = torch.are_deterministic_algorithms_enabled()
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    try:
        yield
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        os.chdir(folder)
        torch.set_default_dtype(dtype)
        torch.set_grad_enabled(grad)
        # Each of these two setters has a lasting cost, even when it changes nothing.
        if torch.get_default_device() != device:
            torch.set_default_device(device)
        if torch.are_deterministic_algorithms_enabled() != deterministic:
            torch.use_deterministic_algorithms(deterministic, warn_only=warn_only)
