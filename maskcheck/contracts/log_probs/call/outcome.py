"""What a call of log-probs or entropy gave. An unsharded target is a group of one rank."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.kit import Strays
from maskcheck.ranks.conduct import Conduct


class Similar(NamedTuple):
    case: SoftmaxCase
    values: NDArray[np.float64]
    dtype: str


@dataclass(frozen=True)
class Run:
    """One call on one rank, with its backward pass if it had one."""

    returned: str = ""
    """What it gave, if the result had the wrong form."""
    values: NDArray[np.float64] | None = None
    """One for each row. None if the result had the wrong form."""
    dtype: str = ""
    gradient: NDArray[np.float32] | None = None
    """`[rows, this rank's columns]`. None if the result carried none."""
    in_backward: bool = False
    """Whether the backward pass was reached."""
    changed: str = ""
    """An argument that was overwritten."""
    strays: Strays = ()
    conduct: Conduct = field(default_factory=Conduct)
    similar: tuple[Similar, ...] = ()
    """If the values look wrong: what it gave for other cases of the same form."""


@dataclass(frozen=True)
class Answer:
    """One rank's part of an outcome. A rank that sat a run out has None for it."""

    inference: Run | None = None
    """With logits that require no gradient, as a rollout has them."""
    training: Run | None = None
    """With logits that require one. None if the target is inference code that refuses them."""
    alone: Run | None = None
    """The batch's last row, by itself on one rank, for the strict property."""
    plainest_has_gradient: bool | None = None
    """Whether it gave one for `plainest`. None if that is not known."""


Runs = dict[int, Run]
"""By rank."""


def runs_of(answers: Sequence[Answer], name: str) -> Runs:
    every = ((rank, getattr(answer, name)) for rank, answer in enumerate(answers))
    return {rank: run for rank, run in every if run is not None}


def results(answers: Sequence[Answer]) -> NDArray[np.float64] | None:
    """The values that the group's first rank gave in inference."""
    return next((run.values for run in runs_of(answers, "inference").values()), None)


def joined_gradient(runs: Runs) -> NDArray[np.float32] | None:
    """The ranks' gradients side by side, padding included. A rank that gave none has zeros."""
    given = [run.gradient for run in runs.values() if run.gradient is not None]
    if not given:
        return None
    nothing = np.zeros_like(given[0])
    return np.hstack([nothing if run.gradient is None else run.gradient for run in runs.values()])
