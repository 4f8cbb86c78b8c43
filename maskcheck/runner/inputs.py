"""Makes a contract's cases from what the user brings."""

import dataclasses
import shlex

from maskcheck import registry
from maskcheck.errors import CannotCheck, WrongFlag
from maskcheck.model.contract import AnyContract, Conventions
from maskcheck.model.faults import RUNS
from maskcheck.runner.options import Options


def with_inputs(contract: AnyContract, target: str, options: Options) -> AnyContract:
    for name, value in options.inputs.items():
        check_declared(contract, name)
        if not value:
            raise CannotCheck(f"--{name.replace('_', '-')} is empty")
    if not options.inputs or contract.inputs is None or contract.inputs.cases is None:
        return contract
    try:
        cases = contract.inputs.cases(options.inputs)
    except WrongFlag as error:
        raise CannotCheck(f"{error}; check it with: {_command_for(error, target)}") from None
    if cases.own_input and (own := cases.own_input.properties):
        kept = tuple(claim for claim in contract.properties if claim.name in (RUNS.name, *own))
        contract = dataclasses.replace(
            contract,
            properties=kept,
            signature=dataclasses.replace(contract.signature, keywords=()),
            conventions=Conventions({}, ()),
        )
    return dataclasses.replace(contract, cases=cases)


def _command_for(error: WrongFlag, target: str) -> str:
    """It names the same engine if the other contract has it, and else that contract's default."""
    reader = next(one.name for one in registry.contracts() if _reads(one, error.name))
    bundled = registry.bundled(reader)
    if target not in bundled:
        target = next((name for name, one in bundled.items() if one.adapter.default), "TARGET")
    return shlex.join(["maskcheck", "check", reader, target, f"--{error.name}", error.value])


def check_declared(contract: AnyContract, name: str) -> None:
    if not _reads(contract, name):
        readers = ", ".join(one.name for one in registry.contracts() if _reads(one, name))
        if not readers:
            raise CannotCheck(f"unknown option {name!r}")
        flag = name.replace("_", "-")
        raise CannotCheck(f"{contract.name} takes no --{flag}; it is for {readers}")


def _reads(contract: AnyContract, name: str) -> bool:
    return contract.inputs is not None and name in contract.inputs.names
