"""A program: `keeper.py FOLDER COMMAND...` runs the command for as long as stdin stays open.

The kernel closes that pipe however the check ends, by SIGKILL too. The keeper then ends the
command with every process that it started, and removes the folder.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading


def main(folder: str, command: list[str]) -> None:
    program = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def end_its_group(*_: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(program.pid, signal.SIGKILL)

    def end_with_the_check() -> None:
        os.read(sys.stdin.fileno(), 1)
        end_its_group()

    signal.signal(signal.SIGTERM, end_its_group)
    threading.Thread(target=end_with_the_check, daemon=True).start()
    program.wait()
    end_its_group()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
