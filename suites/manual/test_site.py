"""The site has a search, and does not build with a broken link. `make site` builds the real one."""

import json
import shutil
import subprocess
import sys

import pytest

from suites.manual.test_examples import ROOT

pytest.importorskip("mkdocs")


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("link", "builds"),
    [
        ("../../reports/score.md#the---lift-flag", True),
        ("../../reports/score.md#another-heading", False),
        ("../../reports/absent.md", False),
        ("../../reports", False),
    ],
)
def test_only_a_site_with_whole_links_builds(link, builds, tmp_path):
    shutil.copy(ROOT / "mkdocs.yml", tmp_path)
    shutil.copytree(ROOT / "manual", tmp_path / "manual")
    pages = dict.fromkeys(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"], "# A page\n")
    pages["docs/how-to/new.md"] = f"# A new guide\n\nSee [the score]({link}).\n"
    pages["reports/score.md"] = "# Score\n\n## The `--lift` flag\n"
    for name, text in pages.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    command = [sys.executable, "-m", "mkdocs", "build"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode == 0) == builds, done.stderr
    if builds:
        index = json.loads((tmp_path / "build/site/search/search_index.json").read_text())
        assert "A new guide" in [entry["title"] for entry in index["docs"]]
        assert "A new guide" in (tmp_path / "build/site/index.html").read_text()
    else:
        assert link in done.stderr
