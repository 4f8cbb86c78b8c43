"""The pages of findings, and the README's count, follow from the write-ups."""

import dataclasses

from manual import findings
from maskcheck.corpus import write_ups

RERUN = "run python -m manual.findings"


def test_the_pages_are_current():
    pages = findings.pages()
    on_disk = {path for path in findings.FOLDER.iterdir() if path.name != findings.WRITTEN_BY_HAND}
    assert on_disk == pages.keys(), RERUN
    stale = [path.name for path, page in pages.items() if path.read_text("utf-8") != page]
    assert stale == [], RERUN


def test_the_count_in_the_readme_is_current():
    readme = findings.README.read_text("utf-8")
    assert findings.with_sentence(readme) == readme, RERUN


def test_only_faults_that_would_be_fixed_are_counted():
    vendor = write_ups.vendors()[0]
    plain = {"severity": "default", "default_path": True, "upstream": (), "duplicate_of": ""}
    fault = dataclasses.replace(vendor.write_ups[0], rating="fix", **plain)
    reported = dataclasses.replace(
        fault, severity="corner", upstream=("https://github.com/a/b/issues/1",)
    )
    chosen = dataclasses.replace(fault, rating="deliberate", why="It says so.")
    lists = [(fault, reported, chosen), (fault,), (chosen,)]
    words = findings.sentence([dataclasses.replace(vendor, write_ups=own) for own in lists])
    assert "found 3 faults" in words
    assert "of 2 projects" in words
    assert "2 show at default settings, and others have reported 1" in words
