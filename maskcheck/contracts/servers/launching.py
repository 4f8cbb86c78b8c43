"""Starts a bundled server on the probe, on a free loopback port."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

from maskcheck.contracts.servers.client import Client
from maskcheck.kit import CannotCheck, Launch, Unavailable
from maskcheck.probe import folder
from maskcheck.targets import programs

_START_SECONDS = 600
"""An engine may compile kernels before it listens."""
_MOST_STARTS = 6


class Launched:
    def __init__(self, launch: Launch, *, echo: bool = False) -> None:
        self._launch, self._echo, self._starts = launch, echo, 0
        self._program: programs.Program | None = None
        self.address = ""

    def start(self) -> None:
        """Starts it, or starts it again after a crash."""
        self.stop()
        launch, port = self._launch, programs.free_port()
        self._starts += 1
        if self._starts > _MOST_STARTS:
            raise CannotCheck(f"{launch.command[0]} crashed too often")
        place = Path(tempfile.mkdtemp(prefix="maskcheck-probe-"))
        try:
            folder.write(
                place / "probe",
                [launch],
                vocabulary=launch.vocabulary,
                draft=launch.draft,
                echo=self._echo,
            )
            launch = launch.at(str(place / "probe"), port)
            self._program = programs.Program(launch.command, launch.env, place)
        except BaseException:
            shutil.rmtree(place)
            raise
        self.address = f"http://127.0.0.1:{port}"
        self._wait_until_it_answers(self._program)
        if launch.then:
            programs.run(launch.then, launch.env, _START_SECONDS)

    def _wait_until_it_answers(self, program: programs.Program) -> None:
        name, deadline = self._launch.command[0], time.monotonic() + _START_SECONDS
        with contextlib.closing(Client(timeout=10)) as client:
            while not program.has_ended(within_seconds=0.1):
                with contextlib.suppress(CannotCheck):
                    if client.models(f"{self.address}/v1") is not None:
                        return
                if time.monotonic() > deadline:
                    raise Unavailable(f"{name} did not start in {_START_SECONDS} s")
        raise Unavailable(f"{name} ended as it started: {program.last_words()}")

    def crash(self) -> str | None:
        """Its last words, if it has just ended."""
        assert self._program is not None
        return self._program.last_words() if self._program.has_ended(within_seconds=0.5) else None

    def stop(self) -> None:
        if self._program is not None:
            self._program.stop()
            self._program = None
