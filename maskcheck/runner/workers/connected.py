"""A target that a contract reaches at an address. It needs no worker: it has its own process."""

import contextlib
from collections.abc import Iterator
from typing import Any

from maskcheck.errors import CannotCheck, OwnError, Unavailable, explain
from maskcheck.kit import Connection, Launch, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner.options import Options
from maskcheck.runner.targets import ResolvedTarget, is_address
from maskcheck.runner.workers import calling
from maskcheck.targets import importing
from maskcheck.targets.signatures import Match


class Connected:
    world_size = 1
    restarts = 0.0

    def __init__(self, contract: AnyContract, connection: Connection) -> None:
        self._contract, self._target = contract, connection.target
        self.loaded = calling.Loaded(
            match=Match({keyword: keyword for keyword in connection.keywords}),
            device="cpu",
            where=connection.where,
            environment=calling.environment(calling.processor(), "hypothesis"),
            lines=connection.lines,
            untested=connection.untested,
        )

    def call(self, case: Any, scope: Scope, upcoming: Any = None) -> Any:
        try:
            return self._contract.call(self._target, case, scope, self.loaded.device)
        except CannotCheck:
            raise
        except Exception as error:  # None of the target's code runs in this process.
            raise OwnError.of(error) from error

    def restart(self) -> None:
        """A server at an address is not ours to restart."""


@contextlib.contextmanager
def open_connected(
    contract: AnyContract, target: ResolvedTarget, options: Options
) -> Iterator[Connected]:
    assert contract.connect is not None
    seconds = options.target.call_limit(target.adapter)
    with (
        _place_of(target, options) as place,
        contract.connect(place, options.inputs, seconds) as connection,
    ):
        yield Connected(contract, connection)


@contextlib.contextmanager
def _place_of(target: ResolvedTarget, options: Options) -> Iterator[str | Launch]:
    if target.adapter and target.adapter.launch:
        if "cpu" not in target.adapter.devices:
            import torch

            if not torch.cuda.is_available():
                raise Unavailable("it needs a CUDA device")
        yield target.adapter.launch
    elif is_address(target.name):
        yield target.name
    else:
        # The user's own way to start and stop one.
        start = target.function or importing.load_path(target.name, options.target.lift)
        with contextlib.ExitStack() as stack:
            try:
                address = stack.enter_context(start())
            except Exception as error:
                raise CannotCheck(
                    f"{target.name} should return a context manager that gives a URL, "
                    f"but that raised {explain(error)}"
                ) from error
            yield str(address)
