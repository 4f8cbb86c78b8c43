"""Simpler configs: each with one key fewer."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.oracle.determinism import SECTION, section


def simpler(case: ConfigCase) -> Iterator[ConfigCase]:
    def without(options: Mapping[str, Any], key: str) -> dict[str, Any]:
        return {name: value for name, value in options.items() if name != key}

    for key in case.config:
        yield replace(case, config=without(case.config, key))
    for key in section(case.config):
        yield replace(case, config={**case.config, SECTION: without(section(case.config), key)})
    if case.enforce_eager:
        yield replace(case, enforce_eager=False)
