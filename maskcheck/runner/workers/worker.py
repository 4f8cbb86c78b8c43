"""The worker process: answers requests on a socket until the socket closes.

First it is sent its group's temporary folder. After that, a request is a method's name and its
arguments. The reply is its return value, or a `CannotCheck`.
"""

import datetime
import faulthandler
import gc
import os
import pickle
import signal
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from maskcheck import registry
from maskcheck.errors import CannotCheck, explain
from maskcheck.kit import Scope
from maskcheck.runner import targets
from maskcheck.runner.workers import build_locks, calling, devices
from maskcheck.runner.workers.devices import Placement
from maskcheck.runner.workers.spawning import die_with_parent
from maskcheck.targets import importing, signatures
from maskcheck.targets.naming import Naming


class Worker:
    def __init__(self, rank: int, local_rank: int) -> None:
        self.rank, self.local_rank = rank, local_rank

    def gpus(self, asked: str) -> int:
        return devices.count(asked)

    def settle(
        self, placement: Placement, env: Mapping[str, str], size: int, store: str | None
    ) -> None:
        """Take a device and, given a store, a place in a process group."""
        os.environ.update(env)
        import torch
        from torch._C._distributed_c10d import FileStore, PrefixStore, Store, TCPStore

        self.device = placement.device_of(self.local_rank)
        devices.make_current(self.device)
        if store is None:
            return
        meeting: Store
        if os.path.isabs(store):
            meeting = FileStore(store, size)
        else:
            host, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
            meeting = PrefixStore(store, TCPStore(host, port))
        # The caller's own time-out ends a hang, so the group's must not come first.
        torch.distributed.init_process_group(
            placement.backend,
            store=meeting,
            rank=self.rank,
            world_size=size,
            timeout=datetime.timedelta(days=1),
        )
        if placement.backend != "gloo":
            # NCCL connects in the first collective. If it cannot, the target is not to blame.
            torch.distributed.all_reduce(torch.zeros(1, device=self.device))
            torch.get_device_module(self.device).synchronize()

    def identify(self, spec: str, names: Sequence[str], lift: bool, naming: Naming) -> str:
        candidates = [registry.contract(name) for name in names]
        return signatures.best_fit(candidates, importing.load_path(spec, lift), spec, naming)

    def load(self, contract: str, spec: str, lift: bool, naming: Naming) -> calling.Loaded:
        self.contract = registry.contract(contract)
        resolved = targets.resolve(contract, spec, lift)
        # An engine's import makes millions of objects that stay. Collecting meanwhile frees none.
        gc.disable()
        if resolved.adapter:
            target = importing.load_adapter(resolved.adapter)
        else:
            target = importing.load_path(resolved.name, resolved.lift)
        gc.freeze()
        gc.enable()
        self.target, loaded = calling.prepare(
            self.contract, target, spec, self.device, naming, bundled=resolved.adapter is not None
        )
        self.own_names = loaded.match.renamed
        return loaded

    def record(self, paths: Sequence[Path], faithful: bool) -> None:
        from maskcheck.reproduction.recorder import Recorder

        recorder = Recorder(self.contract.signature, self.own_names, paths[self.rank], faithful)
        self.target = recorder.around(self.target)

    def call(self, case: Any, scope: Scope) -> Any:
        return calling.call(self.contract, self.target, case, scope, self.device)


def main(descriptor: int, rank: int, local_rank: int) -> None:
    die_with_parent()
    importing.distrust_stale_bytecode()
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1, all_threads=True)
    os.set_inheritable(descriptor, False)
    connection, worker = Connection(descriptor), Worker(rank, local_rank)
    build_locks.note_in(connection.recv())
    while True:
        try:
            method, arguments = connection.recv()
        except EOFError:
            os._exit(0)
        try:
            reply = getattr(worker, method)(*arguments)
        except CannotCheck as error:
            reply = error
        except Exception as error:
            reply = CannotCheck(f"the worker failed to {method}: {explain(error)}")
        try:
            connection.send(reply)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            connection.send(
                CannotCheck(f"the outcome of a call is not plain data: {explain(error)}")
            )
