"""What is found in a launch: a vLLM engine to judge, or something to name as not judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from maskcheck.config.environment import Environment


class Launcher(Enum):
    """What starts the engine, and so turns determinism on."""

    NONE = auto()
    """Nothing but its own command, which has no switch for determinism."""
    VERL = auto()
    """Its server sets Inductor's flag in a Ray actor's `__init__`, and builds vLLM's config in an
    async method, which runs in another context."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class Vllm:
    name: str
    """What the verdict calls it."""
    config: Mapping[str, Any] = field(default_factory=dict)
    switches: Mapping[str, bool | str] = field(default_factory=dict)
    """Those of `enforce_eager` and `full_determinism` that are given. A string is unknown text."""
    environment: Environment = field(default_factory=Environment)
    """As it stands before vLLM's own code changes it."""
    source: str = "the file"
    launcher: Launcher = Launcher.UNKNOWN
    rejected: tuple[str, str] | None = None
    """Why the launcher fails before Inductor is reached, and the fix."""
    started_if: str | None = None
    """What it depends on, if it is not known whether the engine is started at all."""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    release: str | None = None
    """The version of vLLM that the launch itself names, as in an image's tag."""
    on_ascend: bool | str = False
    """Whether it runs on an Ascend NPU, and not on a GPU. A string is unknown text."""
    lacking: tuple[str, ...] = ()
    """The settings that the launcher needs for a run that can be reproduced, and does not get."""


@dataclass(frozen=True)
class NotUnderstood:
    """It may be a vLLM engine, and its verdict cannot be known."""

    name: str
    reason: str


@dataclass(frozen=True)
class OtherEngine:
    name: str
    reason: str
    environment: Environment = field(default_factory=Environment)
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class NotLaunched:
    name: str
    reason: str


Engine = Vllm | NotUnderstood | OtherEngine | NotLaunched
