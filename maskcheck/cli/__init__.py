"""The `maskcheck` command."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

from maskcheck.cli.arguments import build_parser
from maskcheck.errors import CannotCheck, printable


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 nothing new found; 1 a finding; 2 could not check."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A CI job is cancelled with SIGTERM, and should keep its findings as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if args.command != "check":
            return _run(args)
        from maskcheck.runner import launcher

        rank = launcher.join()
        if rank is None:
            return _run(args)
        return launcher.follow() if rank else launcher.dismiss(_run(args))
    except KeyboardInterrupt:
        return 2
    finally:
        signal.signal(signal.SIGTERM, before)


def _run(args: argparse.Namespace) -> int:
    try:
        if args.command == "config":
            from maskcheck.config.command import run

            return run(args)
        from maskcheck.cli.commands import COMMANDS

        return COMMANDS[args.command](args)
    except CannotCheck as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        print(f"maskcheck: {message}", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        print("maskcheck: interrupted", file=sys.stderr, flush=True)
    except BrokenPipeError:  # As under `| head`. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 2
