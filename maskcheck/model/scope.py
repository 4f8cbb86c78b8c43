"""What one check covers. The runner works it out, and hands it to each part of a contract."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Target = Callable[..., Any]
"""The code under test."""
Profile = Literal["quick", "nightly"]


@dataclass(frozen=True)
class Scope:
    domain: Mapping[str, str]
    """The value of every domain key of the contract."""
    keywords: frozenset[str]
    """The keywords of the signature that the target takes."""
    properties: frozenset[str]
    """The names of the properties being checked. Faults of others are ignored."""
    profile: Profile = "quick"
    world_size: int = 1
    recognising: bool = False
    """The call only tries a form on the target, and is not judged."""
    named: frozenset[str] = frozenset()
    """The properties that the user asked for by name."""
    call_seconds: float = math.inf
    """After this long, a call is taken to have hung."""
    for_a_report: bool = False
    """The calls are to be shown to a maintainer. Those that only look for a cause may be left out,
    and a fault's command must be whole, however long."""
    tuning_ends: float = field(default=math.inf, compare=False)
    """The `time.monotonic()` at which a time budget has no more to spare for tuning the search."""

    @property
    def has_time_to_tune(self) -> bool:
        """Whether to make a call that a true verdict does not need, such as one to time it."""
        return time.monotonic() < self.tuning_ends

    @property
    def is_nightly(self) -> bool:
        return self.profile == "nightly"
