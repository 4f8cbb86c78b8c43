"""Printing that survives a closed pipe, a full disk and a terminal that has gone."""

import contextlib
import os
import sys

from maskcheck.errors import printable


def show(words: str) -> bool:
    """Print to standard output. False if that could not be done."""
    from maskcheck.report import terminal

    try:
        if words:
            terminal.say(words)
    except OSError as error:
        give_up_on_stdout(error)
        return False
    return True


def show_as_it_is(words: str) -> bool:
    """With no colour, and in UTF-8, since another program may read it."""
    try:
        sys.stdout.buffer.write(words.encode(errors="backslashreplace"))
        sys.stdout.flush()
    except OSError as error:
        give_up_on_stdout(error)
        return False
    return True


def give_up_on_stdout(error: OSError) -> None:
    # Python flushes once more on its way out, which would fail again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not isinstance(error, BrokenPipeError):  # That is only `| head`, which has seen enough.
        complain(f"the output could not be written: {error.strerror}")


def complain(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    with contextlib.suppress(OSError):
        print(f"maskcheck: {lines}", file=sys.stderr, flush=True)
