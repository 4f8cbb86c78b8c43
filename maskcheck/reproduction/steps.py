"""What the recorder writes down, and the script is made from."""

import contextlib
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class NoReproduction(Exception):
    """No honest program can be made. The message completes "because"."""


@dataclass(frozen=True, eq=False)
class Literal:
    """Plain Python data, or a NumPy array that stands for its nested lists."""

    value: Any
    name: str
    """What to call it, where a loop gives it another value each time."""


Code = tuple[str | Literal, ...]
"""One line or expression. Whatever comes from a case is in a `Literal`, and so stays data."""


@dataclass(frozen=True)
class Shown:
    """A line that prints something."""

    expression: Code
    digest: str | None
    """Of the value that was judged. None if any will do."""
    indent: str = ""


@dataclass(frozen=True)
class Step:
    """One call of the target, or one backward pass."""

    lines: tuple[Code | Shown, ...]
    returned: bool = True
    """False if the process died or hung in it."""
    seed: int | None = None
    """What the random generators were seeded with just before, if they were."""
    drew: bool = False
    groups: tuple[tuple[int, ...], ...] = ()
    """The ranks of each subgroup that it uses."""


def group_name(ranks: tuple[int, ...]) -> str:
    return f"group_{'_'.join(map(str, ranks))}"


def append(path: Path, record: Step | NoReproduction) -> None:
    """At once, since the target may end the process in its next call."""
    with path.open("ab") as file:
        pickle.dump(record, file)


def read(path: Path) -> list[Step]:
    """Reads a file that our own worker has just written. Raises its `NoReproduction`."""
    steps: list[Step] = []
    with contextlib.suppress(EOFError, FileNotFoundError), path.open("rb") as file:
        while True:
            record = pickle.load(file)
            if isinstance(record, NoReproduction):
                raise record
            if steps and not steps[-1].returned:  # That was this step's first draft.
                steps.pop()
            steps.append(record)
    return steps
