"""What happens on one way through a script."""

from dataclasses import dataclass, field
from pathlib import Path

from maskcheck.config.commands import Command
from maskcheck.config.shell.state import Status
from maskcheck.config.shell.syntax import Node, Unlisted, describe


class Exit(Exception):
    """The shell ends here, by `exit`, `exec` or `set -e`."""

    def __init__(self, node: Node, *, is_error: bool) -> None:
        super().__init__(describe(node))
        self.is_error = is_error


@dataclass
class Way:
    planned: list[bool]
    """How the first unknown conditions come out. Later ones come out true."""
    steps: int = 0
    guesses: list[tuple[str, bool]] = field(default_factory=list)
    launches: list[tuple[Node, Command]] = field(default_factory=list)
    running: list[Node] = field(default_factory=list)
    """The launches that go on beside the script, in the background or in a pipeline."""
    ray_nodes: list[dict[str, str]] = field(default_factory=list)
    defaulted: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    """The files that it wrote, and the folders that it downloaded to, with links followed."""
    end: Exit | Unlisted | None = None
    """What ended it before the script's last line."""
    unread: list[Node] = field(default_factory=list)
    """The statements from the unlisted one on."""

    def decide(self, status: Status, node: Node) -> bool:
        if status is None:
            count = len(self.guesses)
            status = self.planned[count] if count < len(self.planned) else True
            self.guesses.append((describe(node), status))
        return status
