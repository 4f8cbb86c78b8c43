"""python -m benchmarks.gpu [PART...]"""

import argparse
import contextlib
import datetime
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from benchmarks.gpu.parts import ROOT, Part, all_parts
from maskcheck.report.files import merge_reports

PART_SECONDS = 510
_SECONDS_TO_STOP = 20
_LOG_LINES = 40


@dataclass(frozen=True)
class Outcome:
    verdict: str
    failed: bool = False
    seconds: int = 0
    when: str = ""


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Interrupts it first, so that it can write what it has found."""
    with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGINT)
        process.wait(_SECONDS_TO_STOP)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def run_part(part: Part, folder: Path, seconds: float) -> Outcome:
    """In a process of its own, because a device assert breaks every later call in its process."""
    command = [sys.executable, "-m", *part.command, str(folder / "out")]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", **part.environment}
    began = time.monotonic()
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            status = process.wait(seconds)
            verdict = f"FAILED (exit status {status})" if status else "passed"
        except subprocess.TimeoutExpired:
            status, verdict = 1, f"STOPPED after {seconds:g} s"
        finally:
            _stop(process)
    now = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%d %H:%M UTC")
    return Outcome(verdict, bool(status), round(time.monotonic() - began), now)


def _outcome_of(part: Part, folder: Path) -> Outcome:
    if (folder / "outcome.json").exists():
        return Outcome(**json.loads((folder / "outcome.json").read_text()))
    return Outcome(f"not run: {part.not_run or 'it has not had its turn'}")


def write_report(parts: list[Part], report: Path) -> None:
    """Merges the checks' reports, and adds every part's outcome and times to summary.md."""
    folders = {part.name: report / "parts" / part.name for part in parts}
    checks = [each / "out" for each in folders.values() if (each / "out/report.json").exists()]
    merge_reports(checks, report)
    hardware = f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}"
    table = [f"# make gpu on {hardware}, torch {torch.__version__}", ""]
    table += ["| part | outcome | seconds | when | left out |", "| --- | --- | --- | --- | --- |"]
    sections = [(report / "summary.md").read_text()] if checks else []
    for part in parts:
        folder = folders[part.name]
        outcome = _outcome_of(part, folder)
        cells = [part.name, outcome.verdict, str(outcome.seconds or ""), outcome.when]
        table.append(f"| {' | '.join(cells)} | {'; '.join(part.left_out)} |")
        if outcome.failed:
            lines = (folder / "log").read_text(errors="replace").splitlines()[-_LOG_LINES:]
            indented = "\n".join(f"    {line}" for line in lines)
            sections.append(f"# The end of parts/{part.name}/log\n\n{indented}")
        for page in folder.glob("out/benchmarks*.md"):
            sections.append(page.read_text().replace("](bench", f"](parts/{part.name}/out/bench"))
    (report / "summary.md").write_text("\n\n".join(["\n".join(table), *sections]) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.gpu",
        description="Run all that this machine's GPUs can show, in parts of under 9 minutes.",
        epilog="Exit status: 0 no part failed; 1 one did; 2 it could not start.",
    )
    text = "run only these, and keep the other parts' earlier results (default: all, afresh)"
    parser.add_argument("names", metavar="PART", nargs="*", help=text)
    parser.add_argument("--list", action="store_true", help="print the parts in their order")
    parser.add_argument("--report", type=Path, default=Path("reports/latest/gpu"), metavar="DIR")
    args = parser.parse_args()
    parts, report = all_parts(torch.cuda.device_count()), args.report.absolute()
    known = [part.name for part in parts]
    if args.list:
        print(*known, sep="\n")
        return 0
    if unknown := [name for name in args.names if name not in known]:
        parser.error(f"there is no part {unknown[0]!r}; --list prints them")
    if not torch.cuda.device_count():
        parser.error(f"it needs a GPU, and torch {torch.__version__} sees none")

    chosen = [part for part in parts if part.name in (args.names or known)]
    for part in chosen:  # An earlier result must not stand in for a part that is cut short now.
        shutil.rmtree(report / "parts" / part.name, ignore_errors=True)
    write_report(parts, report)
    failed = False
    for part in chosen:
        folder = report / "parts" / part.name
        if not part.not_run:
            folder.mkdir(parents=True)
            outcome = run_part(part, folder, PART_SECONDS)
            (folder / "outcome.json").write_text(json.dumps(asdict(outcome)))
            failed |= outcome.failed
            write_report(parts, report)
        print(f"{part.name}: {_outcome_of(part, folder).verdict}", flush=True)
    print(f"Report: {report / 'summary.md'}")
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
