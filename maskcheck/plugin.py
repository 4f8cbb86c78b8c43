"""The pytest plugin. It loads in every pytest run, so it imports neither torch nor the checker."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from maskcheck.runner.results import Result


def record(result: Result) -> None:
    """Called with the result of each check."""


def report_folder() -> Path | None:
    return None
