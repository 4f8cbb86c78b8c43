"""Makes a contract's cases from what the user brings, such as a schema."""

import dataclasses

from maskcheck import registry
from maskcheck.errors import CannotCheck
from maskcheck.model.contract import AnyContract
from maskcheck.runner.options import Options

_NAMES = ("schema", "tokenizer")


def given_inputs(options: Options) -> dict[str, str]:
    return {name: value for name in _NAMES if (value := getattr(options, name)) is not None}


def with_inputs(contract: AnyContract, options: Options) -> AnyContract:
    given = given_inputs(options)
    for name in given:
        if not _reads(contract, name):
            readers = ", ".join(one.name for one in registry.contracts() if _reads(one, name))
            raise CannotCheck(f"{contract.name} takes no --{name}; it is for {readers}")
        if not given[name]:
            raise CannotCheck(f"--{name} is empty")
    if not given or contract.inputs is None:
        return contract
    return dataclasses.replace(contract, cases=contract.inputs.cases(given))


def _reads(contract: AnyContract, name: str) -> bool:
    return contract.inputs is not None and name in contract.inputs.names
