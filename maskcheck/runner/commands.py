"""The command that runs a check again, for the user to paste."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from maskcheck.runner.options import DEFAULT_REPORT, Options
from maskcheck.runner.targets import ResolvedTarget

# Every other option has a flag of its own name.
_FLAGS = {
    "conventions": "convention",
    "keywords": "keyword",
    "properties": "property",
    "shipped": "no-corpus",
}
_WITHOUT_A_FLAG = ("isolate", "stop_at_first")
_WITHOUT_A_KEYWORD = ("shipped", "budget")


def check_command(contract: str, target: ResolvedTarget, options: Options) -> str:
    """A shell command, or a Python call for a target that no command line can name."""
    given = _given(options)
    if target.spec is None:
        given = {name: value for name, value in given.items() if name not in _WITHOUT_A_KEYWORD}
        keywords = "".join(f", {name}={_plain(value)!r}" for name, value in given.items())
        return f"maskcheck.check({contract!r}, target{keywords})"
    return shlex.join(["maskcheck", "check", contract, target.spec, *flags(options)])


def flags(options: Options) -> list[str]:
    return [word for name, value in _given(options).items() for word in _words(name, value)]


def _given(options: Options) -> dict[str, Any]:
    defaults = dict(Options(report=DEFAULT_REPORT).items())
    given = {}
    for name, value in options.items():
        is_empty = value is None or value in ([], (), {})
        if not is_empty and value != defaults.get(name) and name not in _WITHOUT_A_FLAG:
            given[name] = value
    return given


def as_argument(path: str) -> str:
    """A path that starts with a dash would be read as a flag."""
    return f"./{path}" if path.startswith("-") else path


def _words(name: str, value: Any) -> Iterator[str]:
    flag = "--" + _FLAGS.get(name, name.replace("_", "-"))
    if isinstance(value, bool):
        yield flag
        return
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    for item in map(str, value if isinstance(value, list | tuple) else [value]):
        # A value that starts with a dash would be read as a flag.
        yield from [f"{flag}={item}"] if item.startswith("-") else [flag, item]


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
