"""Runs the shell blocks of pages of the manual, with whichever `maskcheck` is on PATH.

python -m manual.commands PAGE ...

CONTRIBUTING.md lists the comments that mark a block. This file imports nothing from the checkout,
so that .ci/wheel can run it against an installed maskcheck.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

STARTER = Path(__file__).parent.parent / "examples/starter"
RECORDED = ("batch.pt", "logits.safetensors")
"""The files that the starter's record.py writes."""

_BLOCK = re.compile(r"^((?:<!-- .* -->\n)*)```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
_MARK = re.compile(r"<!-- (exits|not run|needs|output|file)\b:? ?(.*?) ?-->")
_SECONDS = 300

# A command's own --examples comes later on its line, and so wins.
_WITH_SHORT_SEARCHES = """
maskcheck() {
  case $1 in
    check | diff | run) command maskcheck "$1" --examples 20 "${@:2}" ;;
    *) command maskcheck "$@" ;;
  esac
}
"""


class WrongPage(Exception):
    """A command did not do what its page says."""


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    marks: Mapping[str, str]

    @property
    def file_name(self) -> str:
        """The name under which the reader is told to save it, if any."""
        named_in_code = re.match(r"# (\S+\.py)\n", self.text) if self.language == "python" else None
        return self.marks.get("file") or (named_in_code[1] if named_in_code else "")

    @property
    def can_run(self) -> bool:
        lacks_a_program = "needs" in self.marks and not shutil.which(self.marks["needs"])
        return self.language == "sh" and "not run" not in self.marks and not lacks_a_program


def blocks_of(page: str) -> list[Block]:
    return [
        Block(language, text, dict(_MARK.findall(comments)))
        for comments, language, text in _BLOCK.findall(page)
    ]


def run_page(page: str, folder: Path) -> list[Block]:
    """Does in `folder` what a reader of the page would. Returns the blocks that it ran."""
    blocks = blocks_of(page)
    shutil.copytree(STARTER, folder, dirs_exist_ok=True)
    if any(name in block.text for block in blocks if block.can_run for name in RECORDED):
        _run("python record.py", folder, status=0)
    ran, printed = [], None
    for block in blocks:
        if block.file_name:
            path = folder / block.file_name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text, encoding="utf-8")
        elif block.can_run:
            printed = _run(block.text, folder, status=int(block.marks.get("exits", 0)))
            ran.append(block)
        elif block.language == "sh":
            printed = None
        elif "output" in block.marks and printed is not None:
            _require_text(block.text, printed)
    return ran


def _run(script: str, folder: Path, status: int) -> str:
    done = subprocess.run(
        ["bash", "-e", "-c", _WITH_SHORT_SEARCHES + script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=_SECONDS,
    )
    # Python exits with 1 for an exception, as maskcheck does for a finding.
    if done.returncode != status or "Traceback (most recent call last)" in done.stdout:
        ending = f"should exit with {status}, and exited with {done.returncode}"
        raise WrongPage(f"{script}\n{ending}:\n{done.stdout}")
    return done.stdout


def _require_text(shown: str, printed: str) -> None:
    for passage in re.split(r"^\.\.\.\n|…", shown, flags=re.MULTILINE):
        if passage not in printed:
            raise WrongPage(f"the page shows:\n{passage}\nbut the command printed:\n{printed}")


def main(paths: list[str]) -> None:
    for path in paths:
        page = Path(path).read_text(encoding="utf-8")
        with tempfile.TemporaryDirectory() as folder:
            ran = run_page(page, Path(folder))
        for block in blocks_of(page):
            if block.language == "sh":
                print("ran:    " if block in ran else "not run:", block.text.splitlines()[0])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except WrongPage as error:
        sys.exit(str(error))
