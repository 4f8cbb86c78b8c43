"""Starts a fresh Python process that sees the same modules as this one."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Mapping
from typing import IO

IMPORT_SECONDS = 180.0
"""How long a process may take to import torch, or a target."""
_PR_SET_PDEATHSIG = 1


def start_python(
    function: str,
    socket: int,
    *numbers: int,
    env: Mapping[str, str],
    output: IO[bytes] | int = subprocess.DEVNULL,
) -> "subprocess.Popen[bytes]":
    """Calls `module:function` there with the descriptor of the socket, and then the numbers."""
    module, _, name = function.partition(":")
    program = (
        "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
        f"from {module} import {name}; {name}(*{(socket, *numbers)})"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program, *sys.path],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        pass_fds=[socket],
        # In a session of its own, Ctrl-C does not reach it and its children can be ended with it.
        start_new_session=True,
    )


def die_with_parent() -> None:
    """A process that hangs cannot notice that its parent was killed, so the kernel must."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
