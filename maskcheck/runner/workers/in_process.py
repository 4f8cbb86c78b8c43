"""Runs a target in the caller's own process."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from maskcheck.kit import Fault, Scope, Target
from maskcheck.registry import AnyContract
from maskcheck.runner.workers import calling, devices


class InProcess:
    """Calls the target directly, so that closures and debuggers work."""

    world_size = 1
    restarts = 0.0

    def __init__(self, contract: AnyContract, function: Target, name: str, asked: str) -> None:
        import torch

        self._contract, self._function = contract, function
        device = devices.pick(asked, devices.ANY, torch.cuda.device_count(), 1)
        self.loaded = calling.prepare(contract, function, name, device)

    def call(self, case: Any, scope: Scope) -> Any:
        outcome = calling.call(self._contract, self._function, case, scope, self.loaded.device)
        if self._contract.ranked and not isinstance(outcome, Fault):
            return [outcome]
        return outcome

    def restart(self) -> None:
        """A function in this process cannot be started afresh."""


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
