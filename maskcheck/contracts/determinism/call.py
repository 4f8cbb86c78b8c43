"""Applies a config merge, once and twice, and returns the results as plain data."""

import copy
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence
from dataclasses import dataclass
from typing import Any

from maskcheck.contracts.determinism.case import MAX_DEPTH, ConfigCase
from maskcheck.kit import Scope, Target
from maskcheck.oracle.determinism import SECTION


@dataclass(frozen=True)
class Outcome:
    """Results as plain data. They are dicts, unless the target is wrong."""

    merged: Any
    merged_twice: Any = None
    shared: str | None = None
    """The place of a dict or list that the results for two separate inputs both hold."""


def call(target: Target, case: ConfigCase, scope: Scope, device: str) -> Outcome:
    keywords = dict.fromkeys(scope.keywords, case.full_determinism)

    def apply(config: Any) -> Any:
        returned = target(config, **keywords)
        return config if returned is None else returned

    first = apply(copy.deepcopy(case.config))
    merged = _plain(first)
    if not well_formed(merged):
        return Outcome(merged)
    # By identity: writing to a shared dict to expose it would spoil the cases that follow.
    held = {id(part) for _, part in _containers(first)}
    second = apply(copy.deepcopy(case.config))
    shared = next((place for place, part in _containers(second) if id(part) in held), None)
    return Outcome(merged, _plain(apply(first)), shared)


def _plain(value: Any, depth: int = 0) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if depth <= MAX_DEPTH and isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if depth <= MAX_DEPTH and isinstance(value, MutableSequence | tuple):
        return [_plain(item, depth + 1) for item in value]
    return f"<{type(value).__name__}>"


def _containers(value: Any, place: str = "config", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth <= MAX_DEPTH and isinstance(value, MutableMapping | MutableSequence):
        yield place, value
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _containers(item, f"{place}[{key!r}]", depth + 1)


def well_formed(result: Any) -> bool:
    return isinstance(result, dict) and isinstance(result.get(SECTION), dict | None)
