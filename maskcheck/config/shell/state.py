"""What a shell knows at one point of a script, and the commands that come out of it."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from maskcheck.config.shell.syntax import Node

Value = str | list[str]


@dataclass(frozen=True)
class Doubt:
    """The outcome of a condition that only running the script would tell."""

    question: tuple[str, ...]
    """Equal for two conditions that must come out alike."""
    description: str
    negated: bool = False


Status = bool | Doubt


def negate(status: Status) -> Status:
    if isinstance(status, Doubt):
        return Doubt(status.question, status.description, not status.negated)
    return not status


@dataclass(frozen=True)
class Command:
    """A program that the script starts."""

    words: tuple[str, ...]
    environment: Mapping[str, str]
    folder: Path
    line: str = ""
    guesses: tuple[tuple[str, bool], ...] = ()
    """The doubtful conditions on the way here, and how each was taken to come out."""
    written: Mapping[Path, str | None] = field(default_factory=dict)
    """The files that the script has written by then, with their text if it is known."""
    ray_nodes: tuple[Mapping[str, str], ...] = ()
    """The variables of each `ray start` before it."""


@dataclass
class State:
    script: str
    """`$0`."""
    folder: Path
    arguments: list[str]
    variables: dict[str, Value | None]
    """None stands for a variable that the script has unset."""
    exported: set[str]
    arguments_known: bool = True
    """False if the user gave none, so that `$1` is a value that they left out."""
    export_all: bool = False
    current_file: str = ""
    functions: dict[str, Node] = field(default_factory=dict)
    shadowed: list[dict[str, tuple[bool, Value | None, bool]]] = field(default_factory=list)
    """For each open scope, its variables as they were: whether set, the value, whether exported."""

    def set(self, name: str, value: Value) -> None:
        self.variables[name] = value
        if self.export_all:
            self.exported.add(name)

    def shadow(self, name: str) -> None:
        """Makes a variable last only until the innermost scope is closed."""
        before = (name in self.variables, self.variables.get(name), name in self.exported)
        self.shadowed[-1].setdefault(name, before)

    def close_scope(self) -> None:
        for name, (existed, value, was_exported) in self.shadowed.pop().items():
            self.variables[name] = value
            if not existed:
                del self.variables[name]
            if not was_exported:
                self.exported.discard(name)

    def environment(self) -> dict[str, str]:
        values = {name: self.variables.get(name) for name in self.exported}
        return {name: value for name, value in values.items() if isinstance(value, str)}

    def for_subshell(self) -> "State":
        child = copy.copy(self)
        child.variables, child.exported = dict(self.variables), {*self.exported}
        child.functions, child.shadowed = dict(self.functions), [{}] if self.shadowed else []
        return child


def new_shell(
    script: str, arguments: list[str], environment: Mapping[str, str], folder: Path
) -> State:
    variables: dict[str, Value | None] = {**environment, "PWD": str(folder)}
    return State(script, folder, arguments, variables, set(environment), current_file=script)
