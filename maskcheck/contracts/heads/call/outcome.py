"""What a call of a fused head gave. An unsharded target is a group of one rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.heads.case import Input, Outputs
from maskcheck.kit import Strays
from maskcheck.ranks.conduct import Conduct


@dataclass(frozen=True)
class Result:
    """The log-probs, or the entropies."""

    values: NDArray[np.float64]
    dtype: str
    has_gradient: bool


@dataclass(frozen=True)
class Run:
    """One call on one rank, with its backward pass if it had one."""

    returned: str = ""
    """What it gave, if that had the wrong form."""
    log_probs: Result | None = None
    """None if it gave nothing of the right form."""
    entropy: Result | None = None
    fed: Outputs | None = None
    """The results that fed the loss. None if the backward pass was not reached."""
    gradients: Mapping[Input, NDArray[np.float32]] = field(default_factory=dict)
    """For each input that required one, as a matrix. Where none came back, it holds zeros."""
    changed: str = ""
    """An argument that was overwritten."""
    strays: tuple[tuple[str, int, Strays], ...] = ()
    """For each tensor with writes around it: its name, its width and those places."""
    conduct: Conduct = field(default_factory=Conduct)


@dataclass(frozen=True)
class Answer:
    """One rank's part of an outcome. A rank that sat a run out has None for it."""

    inference: Run | None = None
    training: Run | None = None
    alone: Run | None = None
    """The batch's last row by itself, for the strict property."""


Runs = dict[int, Run]
"""By rank."""


def by_rank(runs: Sequence[Run | None]) -> Runs:
    return {rank: run for rank, run in enumerate(runs) if run is not None}


def first_inference(answers: Sequence[Answer]) -> Run:
    """That of the group's first rank."""
    return next(answer.inference for answer in answers if answer.inference)
