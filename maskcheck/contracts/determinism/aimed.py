"""Fixed configs: each setting of the keys that the merge reads, and one with every option."""

import copy
from collections.abc import Iterator
from typing import Any

from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.contracts.determinism.strategy import (
    COMBO_SETTINGS,
    ENGINE_OPTIONS,
    INDUCTOR_OPTIONS,
)
from maskcheck.kit import Scope
from maskcheck.oracle.determinism import OVERRIDE, SECTION


def aimed_cases(scope: Scope) -> Iterator[ConfigCase]:
    for full_determinism in (True, False):
        for combo_keys in COMBO_SETTINGS:
            yield ConfigCase({SECTION: dict(combo_keys)}, full_determinism)
        for override in INDUCTOR_OPTIONS[OVERRIDE]:
            yield ConfigCase({SECTION: {OVERRIDE: override}}, full_determinism)
        # Each option has at most five values, so these five hold every value of every option.
        for turn in range(5):
            yield ConfigCase(_everything(turn), full_determinism)


def _everything(turn: int) -> dict[str, Any]:
    config, section = (
        {name: copy.deepcopy(values[turn % len(values)]) for name, values in options.items()}
        for options in (ENGINE_OPTIONS, INDUCTOR_OPTIONS)
    )
    return {**config, SECTION: section, "compile_sizes": list(range(300, 0, -1))}
