"""Runs a server program that cannot outlive this process."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from maskcheck.errors import Unavailable, printable

_KEEPER = Path(__file__).with_name("keeper.py")


def find(program: str) -> str | None:
    """Among this Python's own scripts, whose packages the check reports, or else on PATH."""
    return shutil.which(program, path=sysconfig.get_path("scripts")) or shutil.which(program)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def run(command: Sequence[str], env: Mapping[str, str], seconds: float) -> str:
    """What a short command prints. Raises `Unavailable` if it fails."""
    try:
        done = subprocess.run(
            _resolved(command),
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"{command[0]} {command[1]} failed: {error}") from None
    if done.returncode:
        raise Unavailable(f"{command[0]} {command[1]} failed: {_last_line(done.stdout)}")
    return done.stdout.decode(errors="replace")


class Program:
    """Its `folder` is removed when it ends."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], folder: Path) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115  `stop` closes it.
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", _KEEPER, folder, *_resolved(command)],
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,  # Out of Ctrl-C's reach, so that it is there to clean up.
        )

    def has_ended(self, within_seconds: float = 0) -> bool:
        try:
            self._keeper.wait(within_seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def last_words(self) -> str:
        self._log.seek(0)
        return _last_line(self._log.read())

    def stop(self) -> None:
        # A byte, since a fork of this process may hold the pipe open.
        self._keeper.communicate(b"\n")
        self._log.close()


def _resolved(command: Sequence[str]) -> list[str]:
    return [find(command[0]) or command[0], *command[1:]]


def _last_line(output: bytes) -> str:
    lines = output.decode(errors="replace").strip().splitlines()
    return printable(lines[-1][:300]) if lines else "it printed nothing"
