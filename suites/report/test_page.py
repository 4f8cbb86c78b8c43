"""report.html, as Chromium lays it out."""

import dataclasses
import html
import json
import os
import re
import shutil
import subprocess

import pytest

from maskcheck.contracts.masks.judge.picture import MassPicture
from maskcheck.kit import BitsPicture
from maskcheck.report import text
from maskcheck.report.files import read_report, write_reports
from maskcheck.runner.findings import picture_as_data
from suites.report.test_formats import MARKUP, SAMPLE, marked_up, sample

CROWDED = MassPicture(
    first_rank=1000,
    tokens=tuple(range(151_900, 151_932)),
    mass=tuple(1e-4 * 0.95**rank for rank in range(32)),
    kept=tuple(rank < 20 for rank in range(32)),
    wrong=tuple(16 <= rank < 20 for rank in range(32)),
    cut=(1014, 1016),
)
TWO_WORDS = BitsPicture(
    151_872, tuple(t % 3 == 0 for t in range(64)), tuple(t in (40, 41) for t in range(64)), 151_920
)
VIEWS = {
    "wide": ("real", 1280, "light"),
    "tablet": ("real", 870, "light"),
    "narrow": ("real", 360, "dark"),
    "markup": ("markup", 360, "light"),
}
# The page allows no script, so it is measured from a page around it.
MEASURE = """
onload = () => {
  const views = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, all = (css, top = page) => [...top.querySelectorAll(css)];
    const box = (element) => element.getBoundingClientRect().toJSON();
    all("details").forEach((details) => details.open = true);
    const outside = (element) => {
      const [own, card] = [box(element), box(element.closest(".card"))];
      return own.left < card.left || own.right > card.right || own.top < card.top;
    };
    views[frame.id] = {
      title: page.title,
      text: page.body.innerText,
      tags: all("*").map((element) => element.localName),
      background: frame.contentWindow.getComputedStyle(page.body).backgroundColor,
      spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      outside: all(".property span, .card .mark, svg text").filter(outside).map((e) => e.outerHTML),
      fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
      deadLinks: all("a").map((a) => a.getAttribute("href"))
        .filter((href) => href[0] != "#" || !page.getElementById(href.slice(1))),
      failLinks: all("td a.fail").map((a) => [a.title, page.querySelector(a.hash).innerText]),
      cells: all(".matrix td .mark").map((mark) => mark.classList[1]),
      figures: all("figure").map((figure) => ({
        bars: all("rect.bar", figure).map(box),
        wrong: all("g", figure).filter((g) => g.matches(".wrong")).map((g) => g.textContent),
        cuts: all(".cut line", figure).map((line) => box(line).x),
      })),
    };
  }
  document.body.innerHTML = "<pre></pre>";
  document.body.firstChild.textContent = JSON.stringify(views);
};
"""


def real_results():
    """The sample, and the largest picture of each kind."""
    result = sample("mysampler:keep_mask")
    # A picture is drawn by the contract that its finding's property belongs to.
    findings = (
        dataclasses.replace(result.findings[0], property=name, picture=picture_as_data(picture))
        for name, picture in [("keep-mask/top-p", CROWDED), ("bitmask-apply/allowed", TWO_WORDS)]
    )
    return [*read_report(SAMPLE).results, dataclasses.replace(result, findings=tuple(findings))]


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    names = ("chromium", "google-chrome", "chromium-browser")
    browser = next(filter(None, map(shutil.which, names)), None)
    if browser is None:
        pytest.skip(f"not run: needs one of {', '.join(names)} on PATH")
    folder = tmp_path_factory.mktemp("page")
    write_reports(real_results(), folder / "real")
    write_reports(marked_up(), folder / "markup")
    frames = "".join(
        f'<iframe id="{name}" width="{width}" style="color-scheme: {scheme}" '
        f'srcdoc="{html.escape((folder / report / "report.html").read_text("utf-8"))}"></iframe>'
        for name, (report, width, scheme) in VIEWS.items()
    )
    page = folder / "frames.html"
    page.write_text(f'<meta charset="utf-8"><script>{MEASURE}</script>{frames}', "utf-8")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={folder / 'profile'}",
    ]
    command = [browser, *flags, "--dump-dom", page.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(html.unescape(re.search("<body><pre>(.*)</pre>", done.stdout, re.S)[1]))


# One test, so that xdist starts one browser and not one for each worker.
def test_the_page_in_a_browser(views):
    for view in views.values():
        assert (view["spill"], view["outside"]) == (0, [])
        assert (view["fetched"], view["deadLinks"]) == (0, [])
    assert views["wide"]["background"] == "rgb(246, 247, 249)"
    assert views["narrow"]["background"] == "rgb(15, 18, 23)"
    for name in ("wide", "narrow"):
        assert_says_everything(views[name])
        assert_draws_the_counterexamples(views[name])

    marked = views["markup"]
    assert marked["title"] == "maskcheck: 1 new finding"
    assert not {"script", "img"} & set(marked["tags"])
    assert marked["text"].count(text.printable(MARKUP)) >= 20


def assert_says_everything(view):
    results = real_results()
    statuses = [p.status for result in results for p in result.properties]
    assert sorted(view["cells"]) == sorted(statuses)
    assert len(view["failLinks"]) == 3
    for label, card in view["failLinks"]:
        assert label.partition(":")[0] in card
    for result in results:
        facts = [result.target, result.version, result.not_run, *result.reached]
        facts += [*result.environment.values(), *(p.reason for p in result.properties)]
        facts += [f"{key}={values[0]}" for key, values in result.conventions.items()]
        facts += [words for f in result.findings for words in (f.sentence, f.replay, *f.details)]
        facts += [known.reason for known in result.known]
        assert [fact for fact in facts if fact not in view["text"]] == []
    assert "quick profile, seed 0" in view["text"]


def assert_draws_the_counterexamples(view):
    small, crowded, two_words, one_word = view["figures"]
    assert [len(figure["bars"]) for figure in view["figures"]] == [2, 32, 64, 32]
    assert min(bar["width"] for figure in view["figures"] for bar in figure["bars"]) > 5
    assert ["token 1: probability 0.5, wrongly dropped" in g for g in small["wrong"]] == [True]
    assert ["token 7: 1, past the vocabulary" in g for g in one_word["wrong"]] == [True]
    assert (len(crowded["wrong"]), len(two_words["wrong"])) == (4, 2)
    bars = crowded["bars"]
    assert [sum(bar["right"] < x for bar in bars) for x in crowded["cuts"]] == [14, 16]
    assert bars[31]["height"] / bars[0]["height"] == pytest.approx(0.95**31, abs=0.02)


@pytest.mark.parametrize(
    ("cut", "edges"), [((5, 6), None), ((2000, 2000), None), ((990, 1040), (0, 32))]
)
def test_a_cut_outside_the_picture_is_not_drawn_at_its_edge(cut, edges):
    picture = dataclasses.replace(CROWDED, cut=cut)
    assert picture.cut_in_view() == edges
    assert ("out of view" in picture.caption()) == (edges is None)
