"""The report folder: its data formats, and merging."""

import dataclasses
import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from maskcheck.corpus import files
from maskcheck.errors import CannotCheck
from maskcheck.report import text
from maskcheck.report.files import main, read_report, write_reports
from maskcheck.runner.results import KnownResult, PropertyResult, Result

# From a real run. Every later release must read it as it stands: never edit it.
SAMPLE = Path(__file__).with_name("samples") / "report-v1.json"
FORMATS = ("report.json", "junit.xml", "summary.md", "report.html")
MARKUP = (
    "</pre></title><script>document.title='x'</script><img src=x> \"'&amp; ]]> {{ 7*7 }} "
    "``` a|b \\| [l](x) **b** $(id) :smile: \0\x1b[2J\u202e\ud800\uffff end"
)


def sample(target):
    return next(result for result in read_report(SAMPLE).results if result.target == target)


def marked_up():
    """Results with `MARKUP` in every field that a target or a user's file can fill."""
    result = sample("mysampler:keep_mask")
    lines = (MARKUP, f"two\n# {MARKUP}\n```\n")
    finding = dataclasses.replace(
        result.findings[0],
        **dict.fromkeys(("sentence", "origin", "replay"), MARKUP),
        details=lines,
        notes=lines,
        case={"reason": MARKUP},
    )
    known = KnownResult(id=MARKUP, reason=lines[1], reproduces=False, excused=1, smallest=finding)
    result = dataclasses.replace(
        result,
        **dict.fromkeys(("target", "version"), MARKUP),
        **dict.fromkeys(("notes", "problems", "substitutions"), lines),
        environment={"hardware": MARKUP},
        reached={MARKUP: 1},
        properties=(*result.properties[:-1], PropertyResult("keep-mask/x", "not-run", MARKUP)),
        findings=(finding,),
        known=(known,),
    )
    return [result, Result(contract="keep-mask", target=MARKUP, not_run=lines[1])]


def test_the_version_1_report_still_opens_and_its_cases_too(tmp_path):
    results = read_report(SAMPLE).results
    assert [result.status for result in results] == ["not-run", "pass", "known", "fail", "fail"]
    (finding,) = results[3].findings
    assert (finding.property, finding.picture["wrong"]) == ("keep-mask/top-p", [False, True])
    assert results[4].findings[0].picture["vocab_size"] == 1
    assert main([str(tmp_path), str(SAMPLE)]) == 0
    cases, problems = files.read_all([tmp_path])
    assert (len(cases), problems) == (3, [])


def test_a_report_comes_back_exactly(tmp_path):
    results = (*read_report(SAMPLE).results, *marked_up())
    write_reports(results, tmp_path)
    assert read_report(tmp_path).results == results


def test_a_newer_report_is_refused(tmp_path):
    (tmp_path / "report.json").write_text('{"format": "maskcheck-report", "version": 2}')
    with pytest.raises(CannotCheck, match="upgrade maskcheck"):
        read_report(tmp_path)


def test_junit_has_a_test_for_each_property_and_passes_only_what_ran(tmp_path):
    results = read_report(SAMPLE).results
    write_reports(results, tmp_path)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    statuses = [p.status for result in results for p in result.properties]
    tests = list(root.iter("testcase"))
    assert len(tests) == int(root.get("tests")) == len(statuses) + 1
    assert sum(not len(test) for test in tests) == statuses.count("pass")
    assert root.get("failures") == "2"
    failure = root.find(".//testcase[@name='keep-mask/top-p']/failure")
    assert failure.text == text.finding_text(results[3], results[3].findings[0])


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        (lambda: [], "Nothing was checked"),
        (lambda: [sample("vllm")], "Nothing was checked"),
        (lambda: [dataclasses.replace(sample("fast"), interrupted=True)], "The run is incomplete"),
        (lambda: [dataclasses.replace(sample("fast"), problems=("x",))], "The run is incomplete"),
    ],
)
def test_a_run_that_is_not_whole_never_reads_as_a_pass(results, verdict, tmp_path):
    write_reports(results(), tmp_path)
    assert f"{verdict}</h1>" in (tmp_path / "report.html").read_text("utf-8")
    assert (
        (tmp_path / "summary.md").read_text("utf-8").startswith(f"# maskcheck: {verdict.lower()}")
    )
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"


def markdown(folder):
    """The kinds of element in summary.md, and the text of each cell, item and paragraph."""
    tokens = MarkdownIt("js-default", {"html": True}).parse(
        (folder / "summary.md").read_text("utf-8")
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    kinds = [token.type for token in (*tokens, *(child for line in inline for child in line))]
    return kinds, ["".join(child.content for child in line) for line in inline]


def test_the_summary_holds_the_matrix(tmp_path):
    result = sample("mysampler:has_token")
    write_reports([result, sample("vllm")], tmp_path)
    _, cells = markdown(tmp_path)
    start = cells.index("target")
    names = [p.id.partition("/")[2] for p in result.properties]
    row = [result.target, "cpu", *"✓✓✓✓✓", "FAIL"]
    assert cells[start : start + 16] == ["target", "ran on", *names, *row]
    assert "vllm is not installed" in cells


def test_the_summary_fits_a_github_job_summary(tmp_path):
    result = sample("mysampler:has_token")
    long = dataclasses.replace(result.findings[0], sentence="x" * 10_000)
    write_reports([dataclasses.replace(result, findings=(long,) * 120)], tmp_path)
    assert (tmp_path / "summary.md").stat().st_size < 1 << 20
    assert "70 more are in report.html." in markdown(tmp_path)[1]


def test_markup_stays_text_in_markdown_and_xml(tmp_path):
    write_reports(marked_up(), tmp_path)
    shown = text.printable(MARKUP)
    kinds, cells = markdown(tmp_path)
    assert not {"html_inline", "html_block", "link_open", "image"} & set(kinds)
    assert (kinds.count("fence"), kinds.count("heading_open")) == (2, 8)
    assert cells.count(shown) == 10  # Seven targets, a reason, a problem and the hardware.
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert root.find(".//failure").get("message") == shown
    for name in FORMATS:
        assert (tmp_path / name).read_text("utf-8").replace("\n", "").isprintable()


def test_no_absolute_path_is_published_and_the_command_still_works(tmp_path, monkeypatch):
    here, case = tmp_path / "my project", tmp_path / "elsewhere" / "case.json"
    here.mkdir()
    monkeypatch.chdir(here)
    result, target = sample("mysampler:keep_mask"), f"{here}/sampler.py:f"
    finding = dataclasses.replace(
        result.findings[0],
        sentence=f"It raised ImportError: no x in ({tmp_path}/lib/site-packages/vllm/a.py).",
        details=("tokens 0:'/no-such-folder/a' 1:'</s>'", f"see {Path(json.__file__)}"),
        case={**result.findings[0].case, "catches": target},
        path=str(case),
        replay=shlex.join(["maskcheck", "replay", str(case), "--target", target]),
    )
    problems = (f"{case}: it is empty",)
    result = dataclasses.replace(result, target=target, findings=(finding,), problems=problems)
    write_reports([result], here)
    for name in FORMATS:
        written = (here / name).read_text("utf-8")
        assert str(tmp_path) not in written
        assert f" {json.__file__}" not in written
    (back,) = read_report(here).results[0].findings
    assert shlex.split(back.replay)[2:] == ["../elsewhere/case.json", "--target", "sampler.py:f"]
    assert back.sentence.endswith("no x in (vllm/a.py).")
    assert back.details[0] == finding.details[0]
    assert Path(back.details[1].removeprefix("see ")).samefile(json.__file__)


def test_merging_keeps_each_version_and_carries_the_cases(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    newer = dataclasses.replace(sample("xgrammar"), version="xgrammar 9")
    write_reports([sample("xgrammar"), sample("vllm")], Path("a"))
    write_reports([newer, sample("vllm"), sample("mysampler:has_token")], Path("b"))
    assert main(["all of it", "a", "gone", "b", "--new-cases", "kept"]) == 2
    assert "gone: No such file" in capsys.readouterr().err
    report = read_report(Path("all of it"))
    assert [r.version for r in report.results] == ["xgrammar 0.2.9", "", "xgrammar 9", ""]
    assert "gone: No such file" in report.problems[0]
    path = Path(shlex.split(report.results[-1].findings[0].replay)[2])
    assert path.parent == Path("all of it/cases")
    # The known finding's case is in the report, but it is not news.
    assert list(files.read_all([Path("kept")])[0].values()) == [files.read(path)]
