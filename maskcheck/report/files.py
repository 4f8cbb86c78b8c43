"""Writes a report folder."""

from collections.abc import Sequence
from pathlib import Path

from maskcheck.cases import codec
from maskcheck.corpus import jsonfile
from maskcheck.runner.results import Result


def write_reports(results: Sequence[Result], folder: Path) -> None:
    """Raises OSError if the folder cannot be written."""
    data = {"format": "maskcheck-report", "version": 1, "results": codec.encode(results)}
    jsonfile.write_text(folder / "report.json", jsonfile.dumps(data) + "\n")
