"""Runs the snippets of docs/findings.md, one process for each section."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from maskcheck import registry
from maskcheck.corpus import known

PAGE = (Path(__file__).parents[2] / "docs/findings.md").read_text()
SECTIONS = {
    part.partition("\n")[0]: re.findall(r"```python\n(.*?)```", part, re.DOTALL)
    for part in PAGE.split("\n## ")[1:]
}
SECTIONS = {title: blocks for title, blocks in SECTIONS.items() if blocks}
INTERPRETER_SETUP = next(iter(SECTIONS.values()))[0]


@pytest.mark.slow
@pytest.mark.parametrize("title", SECTIONS)
def test_snippet_prints_what_the_page_says(title):
    code = "\n".join(SECTIONS[title])
    needs = Requirement(re.match("# Needs (.*)", code)[1])
    if not (version := registry.version_of(needs.name)) or version not in needs.specifier:
        pytest.skip(f"needs {needs}")
    assert "maskcheck" not in code
    expected = re.findall("# -> (.*)", code)
    assert expected
    if "_apply_topp_split" in code:
        code = INTERPRETER_SETUP + code
    done = subprocess.run([sys.executable, "-u", "-c", code], capture_output=True, text=True)
    # vLLM logs to standard output.
    printed = [x for x in done.stdout.splitlines() if not re.match(r"(INFO|WARNING) \d", x)]
    if done.returncode:
        printed.append(signal.strsignal(-done.returncode) if done.returncode < 0 else done.stderr)
    assert printed == expected


def test_every_known_finding_is_on_the_page():
    assert [
        each.id for each in known.read_all(registry.known_files()) if f"`{each.id}`" not in PAGE
    ] == []
