"""What one check covers. The runner works it out, and hands it to each part of a contract."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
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

    @property
    def is_nightly(self) -> bool:
        return self.profile == "nightly"
