"""A compilation config, and the engine that it is headed for."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from maskcheck.oracle.determinism import SECTION

MAX_VALUES = 1000
MAX_DEPTH = 8


@dataclass(frozen=True)
class ConfigCase:
    config: Mapping[str, Any]
    """JSON data. A target only ever gets a copy."""
    full_determinism: bool = True
    enforce_eager: bool = False
    vllm: tuple[int, int] = (0, 29)
    """The release, major and minor, whose defaults follow the merge."""

    def __post_init__(self) -> None:
        if not isinstance(self.config.get(SECTION), dict | None):
            raise ValueError(f"config.{SECTION} must be an object or null")
        pending: list[tuple[Any, int]] = [(self.config, 0)]
        for value, depth in pending:
            if depth > MAX_DEPTH or len(pending) > MAX_VALUES:
                raise ValueError(f"config is past {MAX_VALUES} values or {MAX_DEPTH} levels")
            pending.extend((item, depth + 1) for item in _items(value))

    def show(self) -> Iterator[str]:
        yield f"config {json.dumps(self.config)}"
        eager = "  enforce_eager" if self.enforce_eager else ""
        yield f"full_determinism {self.full_determinism}{eager}"


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return list(value.values())
    if isinstance(value, list):
        return value
    if isinstance(value, int | str | None) or (isinstance(value, float) and math.isfinite(value)):
        return []
    raise ValueError(f"config holds a {type(value).__name__} that JSON cannot store")
