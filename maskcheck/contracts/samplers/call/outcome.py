"""The record of what a sampler was asked, and of what it answered."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from maskcheck.contracts.samplers.case import BatchSamplerCase


class Admitted(NamedTuple):
    request: int
    output: tuple[int, ...]


class Released(NamedTuple):
    request: int


@dataclass
class Stepped:
    requests: list[int]
    lengths: list[int]
    """Of each request's output, before the step."""
    tokens: list[int] = field(default_factory=list)
    """Empty if the step gave no answer that can be read."""
    log_probs: list[dict[int, float]] = field(default_factory=list)


class Draw(NamedTuple):
    """One request's part in one step."""

    call: int
    """The step's index among the session's calls."""
    row: int
    request: int
    length: int
    token: int
    log_probs: dict[int, float]


@dataclass
class Session:
    """The life of one sampler object."""

    case: BatchSamplerCase
    seed: int
    """Of the global generators."""
    extras: tuple[str, ...]
    """The keywords that the factory was given."""
    device: str
    calls: list[Admitted | Stepped | Released] = field(default_factory=list)
    raised: str = ""
    """What the last call raised, if it did."""
    unreadable: str = ""
    """Why the last call's answer cannot be read, if it cannot."""

    def draws(self) -> Iterator[Draw]:
        for index, call in enumerate(self.calls):
            if isinstance(call, Stepped) and call.tokens:
                parts = zip(call.requests, call.lengths, call.tokens, call.log_probs, strict=True)
                for row, part in enumerate(parts):
                    yield Draw(index, row, *part)


@dataclass
class Served:
    """A fault's `row` is an index into `batch.draws()`."""

    batch: Session
    alone: dict[int, Session] = field(default_factory=dict)
    """Some of the seeded requests, each on a new sampler, and preempted where it was before."""
    unbroken: dict[int, Session] = field(default_factory=dict)
    """Those of them that were preempted, alone again and never preempted."""
