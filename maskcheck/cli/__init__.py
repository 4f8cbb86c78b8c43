"""The `maskcheck` command."""

import argparse
import contextlib
import io
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from maskcheck.cli import output
from maskcheck.cli.arguments import build_parser, may_name_an_input, report_folder_in
from maskcheck.errors import CannotCheck, OwnError


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 nothing new found; 1 a finding; 2 could not check."""
    args = _parse(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with _endings_as_ctrl_c(), contextlib.suppress(KeyboardInterrupt):
        if args.command != "check":
            return _run(args)
        from maskcheck.runner.workers import launcher

        rank = launcher.join()
        if rank is None:
            return _run(args)
        return launcher.follow() if rank else launcher.dismiss(_run(args))
    return 2


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    try:
        return build_parser(may_name_an_input(argv)).parse_args(argv)
    except CannotCheck as error:  # A contract does not load.
        output.complain(str(error))
        raise SystemExit(2) from None
    except SystemExit as leaving:
        # Even a mistyped option must not leave an earlier run's report to speak for this one.
        folder = report_folder_in(argv)
        if leaving.code and folder is not None and (folder / "report.json").exists():
            from maskcheck.report import files

            files.finish([], folder, ["the command line was not understood"])
        raise


@contextlib.contextmanager
def _endings_as_ctrl_c() -> Iterator[None]:
    """A cancelled CI job and a closed terminal should keep their findings, as Ctrl-C does."""
    with contextlib.ExitStack() as undo:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before = signal.signal(number, signal.default_int_handler)
                undo.callback(signal.signal, number, before)
        yield


def _run(args: argparse.Namespace) -> int:
    try:
        if args.command == "config":
            return _config(args)
        if args.command == "gap":
            return _gap(args)
        from maskcheck.cli.commands import COMMANDS
        from maskcheck.report import files

        folder: Path | None = getattr(args, "report", None)
        # A report for upstream writes only its attachments there, and leaves a run's report alone.
        with files.under_way(None if getattr(args, "issue", False) else folder):
            return COMMANDS[args.command](args)
    except CannotCheck as error:
        output.complain(str(error))
    except KeyboardInterrupt:
        output.complain("interrupted")
    except Exception as error:  # Python would exit with 1, which stands for a finding.
        output.complain(str(OwnError.of(error)))
    return 2


def _gap(args: argparse.Namespace) -> int:
    from maskcheck.gap.command import run

    gap, troubles = run(args)
    shown = output.show(str(gap))
    for trouble in troubles:
        output.complain(trouble)
    if not gap.passed:
        return 1
    return 2 if troubles or not shown else 0


def _config(args: argparse.Namespace) -> int:
    from maskcheck.config.command import run

    try:
        status = run(args)
        sys.stdout.flush()
    except OSError as error:  # It reads its files with errors of its own, so this is printing.
        output.give_up_on_stdout(error)
        return 2
    return status
