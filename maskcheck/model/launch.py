"""How a server program is started on the probe."""

import dataclasses
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

PORT_BY_HAND = 8080
"""The port in the commands that are printed for the user."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    """In `command`, `then` and `env`, `{probe}` is the probe's folder and `{port}` a free port."""

    command: Sequence[str]
    """It must listen on 127.0.0.1 alone."""
    then: Sequence[str] = ()
    """A command to run once it listens."""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """The name and the text of each file that it needs in the probe's folder."""
    draft: bool = False
    """It needs the draft model, in `{probe}/draft`."""
    vocabulary: int | None = None
    """The probe's, if it is not the usual one."""

    def at(self, probe: str, port: int) -> "Launch":
        def filled(word: str) -> str:
            return word.replace("{port}", str(port)).replace("{probe}", probe)

        return dataclasses.replace(
            self,
            command=[filled(word) for word in self.command],
            then=[filled(word) for word in self.then],
            env={name: filled(value) for name, value in self.env.items()},
        )

    def by_hand(self, probe: str) -> str:
        """The line that a user pastes to start it."""
        launch = self.at(probe, PORT_BY_HAND)
        env = "".join(f"{name}={shlex.quote(value)} " for name, value in launch.env.items())
        line = env + shlex.join(launch.command)
        return f"(sleep 3; {env}{shlex.join(launch.then)}) & {line}" if launch.then else line
