"""Runs a program where maskcheck cannot be imported, and compares what it shows."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from maskcheck.errors import printable
from maskcheck.model.faults import Ending
from maskcheck.reproduction.inlining import Inliner
from maskcheck.reproduction.program import Program
from maskcheck.reproduction.script import Expected
from maskcheck.reproduction.steps import NoReproduction
from maskcheck.targets.programs import free_port

_FIRST_LINE = "import sys; sys.modules['maskcheck'] = None\n"
# It goes just before the call of `main`, and is all that a trial adds to the program.
_LOGGING = """
def _logging(function):
    def logged(*arguments):
        import json, os
        words = describe(arguments[-1]) if function.__name__ == "show" else ""
        with open(os.environ["SHOWN_VALUES"], "a") as log:
            print(json.dumps([digest(arguments[-1]), words]), file=log)
        return function(*arguments)
    return logged

for _name in {"show", "gather"} & globals().keys():
    globals()[_name] = _logging(globals()[_name])
"""
_SECONDS_AFTER_A_CRASH = 3


def run(
    program: Program,
    expected: Sequence[Sequence[Expected]],
    ending: Ending | None,
    *,
    folder: Path,
    env: Mapping[str, str],
    seconds: float,
) -> list[tuple[int, str]]:
    """What it printed, with the line of its body that did. `ending` is for a crash or a hang.

    It runs in `folder`, once for each rank. Raises `NoReproduction` unless it shows the fault.
    """
    inliner = Inliner()
    inliner.helpers_for("describe, digest")
    path = folder / "reproduction.py"
    path.write_text(_FIRST_LINE + program.text(inliner.source() + _LOGGING), encoding="utf-8")
    codes = _run_ranks(path, len(expected), env, seconds)

    if not _ended_as_it_should(codes, ending):
        failed = next((rank for rank, code in enumerate(codes) if code), None)
        if failed is None:
            raise NoReproduction("the same calls do return when a program of their own makes them")
        said = path.with_suffix(f".{failed}.out").read_text(errors="replace").strip().splitlines()
        words = printable(said[-1][:300]) if said else f"status {codes[failed]}"
        raise NoReproduction(
            f"it fails for another reason where maskcheck cannot be imported ({words})"
        )
    logs = (path.with_suffix(f".{rank}.log") for rank in range(len(expected)))
    return [line for log, own in zip(logs, expected, strict=True) for line in _compared(log, own)]


def _run_ranks(path: Path, ranks: int, env: Mapping[str, str], seconds: float) -> list[int]:
    """As torchrun would start them. Returns how each ended."""
    world = {"WORLD_SIZE": str(ranks), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    with contextlib.ExitStack() as stack:
        processes = []
        for rank in range(ranks):
            log = path.with_suffix(f".{rank}.log")
            log.write_text("")
            process = subprocess.Popen(
                [sys.executable, path],
                cwd=path.parent,
                env={**env, **world, "RANK": str(rank), "SHOWN_VALUES": str(log)},
                stdin=subprocess.DEVNULL,
                stdout=stack.enter_context(path.with_suffix(f".{rank}.out").open("wb")),
                stderr=subprocess.STDOUT,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            processes.append(process)
        deadline = time.monotonic() + seconds
        while None in (codes := [process.poll() for process in processes]):
            if any(codes):  # The other ranks may wait for that one for ever.
                deadline = min(deadline, time.monotonic() + _SECONDS_AFTER_A_CRASH)
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)
    if None in codes and not any(codes):
        raise NoReproduction(f"its program took over {seconds:.0f} s")
    return [code or os.EX_OK for code in codes]


def _ended_as_it_should(codes: Sequence[int], ending: Ending | None) -> bool:
    if ending is Ending.HUNG:
        return -signal.SIGALRM in codes
    return any(codes) == (ending is Ending.CRASHED)


def _compared(log: Path, expected: Sequence[Expected]) -> list[tuple[int, str]]:
    shown = [json.loads(line) for line in log.read_text().splitlines()]
    pairs = list(zip(expected, shown, strict=False))
    if len(shown) != len(expected) or any(one.digest not in (None, got) for one, (got, _) in pairs):
        raise NoReproduction(
            "the same calls get other answers when a program of their own makes them"
        )
    return [(one.line, printable(words)) for one, (_, words) in pairs if one.line is not None]
