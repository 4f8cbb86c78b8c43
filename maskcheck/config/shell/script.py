"""Goes down each way that a script's unknown conditions can take."""

import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from maskcheck.config import schedulers, unknown
from maskcheck.config.shell import syntax
from maskcheck.config.shell.state import State
from maskcheck.config.shell.statements import Shell
from maskcheck.config.shell.syntax import Node, Unlisted
from maskcheck.config.shell.way import Exit, Way
from maskcheck.errors import CannotCheck

MAX_WAYS = 256

_RUNS_BASH = re.compile(r"#!\s*(\S*/env\s+(-S\s+)?|\S*/)bash\b(?P<options>.*)")


def ways_through(
    text: str, path: str, arguments: list[str], environment: Mapping[str, str]
) -> Iterator[Way]:
    parse = functools.cache(syntax.parse)
    statements = parse(text, "")
    plans: list[list[bool]] = [[]]
    steps = 0
    for count, planned in enumerate(plans):
        way = Way(planned, steps, unread=list(statements))
        try:
            shell = Shell(_first_state(text, path, arguments, environment), way, parse)
            while way.unread:
                shell.statements(way.unread[:1])
                del way.unread[0]
        except (Exit, Unlisted) as end:
            way.end = end
        if count >= MAX_WAYS:
            raise CannotCheck(
                f"the script can go more than {MAX_WAYS} ways, starting with {way.guesses[0][0]}"
            )
        # Each condition that this way was the first to meet starts a way on which it is false.
        steps, taken = way.steps, [outcome for _, outcome in way.guesses]
        plans += [[*taken[:at], False] for at in range(len(planned), len(taken))]
        yield way


def _first_state(
    text: str, path: str, arguments: list[str], environment: Mapping[str, str]
) -> State:
    """The shell as it is after the script's `#!` line and its lines for a scheduler."""
    try:
        job = schedulers.job_of(text, path, environment)
    except schedulers.UnlistedDirective as error:
        raise Unlisted(_whole_line(text, error.line_number)) from None
    folder = Path.cwd()
    variables = {**job.environment, "PWD": str(folder)}
    fallbacks = {name: unknown.mark(f"bash's own ${name}") for name in ("PATH", "SHELL", "TERM")}
    state = State(job.script, arguments or None, folder, {**fallbacks, **variables}, {*variables})
    if text.startswith("#!"):
        bash = _RUNS_BASH.match(text)
        if not bash or not state.set_options(bash["options"].split()):
            raise Unlisted(_whole_line(text, 1))
    return state


def _whole_line(text: str, number: int) -> Node:
    """A node for a line that is a comment to bash."""
    line = text.split("\n")[number - 1].encode(errors="replace")
    return {
        "Source": ("", line),
        "Pos": {"Offset": 0, "Line": number},
        "End": {"Offset": len(line)},
    }
