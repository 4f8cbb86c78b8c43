"""The contracts, by name. Each is the `CONTRACT` of the module of that name."""

import importlib
from typing import Any, cast

from maskcheck.contracts.base import Contract
from maskcheck.errors import unknown

NAMES = (
    "keep-mask",
    "sharded-keep-mask",
    "bitmask-valid",
    "bitmask-apply",
    "grammar-matcher",
    "guided-decoder",
    "determinism-config",
)


def load(name: str) -> Contract[Any]:
    if name not in NAMES:
        raise unknown("contract", name, NAMES)
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    return cast(Contract[Any], module.CONTRACT)
