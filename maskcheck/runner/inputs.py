"""Makes a contract's cases from what the user brings."""

import dataclasses

from maskcheck import registry
from maskcheck.errors import CannotCheck
from maskcheck.model.contract import AnyContract
from maskcheck.runner.options import Options


def with_inputs(contract: AnyContract, options: Options) -> AnyContract:
    for name, value in options.inputs.items():
        check_declared(contract, name)
        if not value:
            raise CannotCheck(f"--{name.replace('_', '-')} is empty")
    if not options.inputs or contract.inputs is None or contract.inputs.cases is None:
        return contract
    return dataclasses.replace(contract, cases=contract.inputs.cases(options.inputs))


def check_declared(contract: AnyContract, name: str) -> None:
    if not _reads(contract, name):
        readers = ", ".join(one.name for one in registry.contracts() if _reads(one, name))
        if not readers:
            raise CannotCheck(f"unknown option {name!r}")
        flag = name.replace("_", "-")
        raise CannotCheck(f"{contract.name} takes no --{flag}; it is for {readers}")


def _reads(contract: AnyContract, name: str) -> bool:
    return contract.inputs is not None and name in contract.inputs.names
