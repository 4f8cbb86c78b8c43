"""Progress and colour on a terminal; plain lines anywhere else."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from maskcheck.errors import printable
from maskcheck.runner.check import Progress

_STYLES = {
    r"^(FAIL|DIFFER)\b": "bold red",
    r"^PASS\b": "green",
    r"^(KNOWN|STALE|HINT|INCOMPLETE)\b": "yellow",
}
_LOG_EVERY_SECONDS = 60


def say(text: str) -> None:
    if not sys.stdout.isatty():
        print(text, flush=True)
        return
    from rich import get_console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in _STYLES.items():
        styled.highlight_regex(f"(?m){pattern}", style)
    # Wrapping would break a command that is to be pasted.
    get_console().print(styled, soft_wrap=True)


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str, str], Progress]]:
    """Gives a function that starts showing the progress of one contract on one target."""
    if not sys.stdout.isatty():
        yield _logged
        return
    from rich import progress as bars

    label = bars.TextColumn("{task.description}", markup=False)
    columns = (bars.SpinnerColumn(), label, bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=None)

        def start(contract: str, target: str) -> Progress:
            bar.reset(task, description=printable(f"{contract}  {target}"))
            return lambda done, planned: bar.update(task, completed=done, total=max(done, planned))

        yield start


def _logged(contract: str, target: str) -> Progress:
    """A line now and then, so that a long job does not look dead."""
    last = time.monotonic()

    def log(done: int, planned: int) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_EVERY_SECONDS:
            last = time.monotonic()
            print(printable(f"... {contract}  {target}  {done:,} of {planned:,}"), file=sys.stderr)

    return log
