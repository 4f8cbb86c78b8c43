"""The two ways a check ends other than in a pass, and how errors are put into words."""

import contextlib
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parent
_CHECKER = ("runner", "contracts", "batch", "ranks", "targets", "model")
"""The folders whose frames stand between the runner and a target."""


class CannotCheck(Exception):
    """Nothing was learned about the target. The message says why; the CLI exits with 2."""


class NotApplicable(CannotCheck):
    """The target lacks the keywords that the named properties need."""


class WrongFlag(CannotCheck):
    """What the user gave is for another flag, which another contract reads."""

    def __init__(self, message: str, name: str, value: str) -> None:
        super().__init__(message)
        self.name, self.value = name, value


class Unavailable(CannotCheck):
    """A package, toolchain or device is missing, so the target is not run. It is not to blame."""


class NoRoom(Unavailable):
    """The machine cannot hold one case. A search then leaves it out, with a note."""


class CutShort(CannotCheck):
    """The search ended after so few cases that finding nothing says little."""


class OwnError(CannotCheck):
    """maskcheck's own code raised an exception, which says nothing about the target."""

    @classmethod
    def of(cls, error: BaseException, part: str = "its code") -> "OwnError":
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
        last = (ours or frames)[-1]
        file = last.filename.removeprefix(f"{_PACKAGE}/")
        return cls(
            "this is an error in maskcheck, and no finding about the target: "
            f"{part} raised {explain(error)} ({file}:{last.lineno})"
        )


class Violation(AssertionError):
    """The target broke its contract. The message holds each finding."""


def unknown(what: str, name: object, choices: Iterable[str]) -> CannotCheck:
    """The error for a name that is not among `choices`."""
    listed = ", ".join(choices)
    return CannotCheck(
        f"unknown {what} {name!r}; " + (f"choose from: {listed}" if listed else "there are none")
    )


def explain(error: BaseException) -> str:
    """An exception on one line."""
    lines = str(error).strip().splitlines()
    return type(error).__name__ + (f": {lines[0][:300]}" if lines else "")


def origin(error: BaseException) -> str:
    """Where an exception left the target's own code, as " (file:line)"."""
    checker = ("<", *(str(_PACKAGE / folder) for folder in _CHECKER))
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(checker)
        and "/torch/" not in frame.filename
        and "/importlib/" not in frame.filename
    ]
    return f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""


def printable(line: str) -> str:
    """A target's words must not move the cursor or start a line of their own."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an import of what only an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"{error.name} is not installed: pip install 'maskcheck[{extra}]'"
        ) from None
