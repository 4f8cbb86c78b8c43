"""Writes docs/findings/, and the README's count of faults, from the engines' write-ups.

python -m manual.findings
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from maskcheck.corpus.write_ups import Rating, Severity, Vendor, WriteUp, vendors
from maskcheck.model.launch import PORT_BY_HAND

ROOT = Path(__file__).parent.parent
FOLDER, README = ROOT / "docs/findings", ROOT / "README.md"
WRITTEN_BY_HAND = "other-projects.md"

_NOTICE = "<!-- python -m manual.findings writes this page from maskcheck/engines/*/findings/ -->"
_IN_THE_README = re.compile(r"(?<=<!-- findings -->)(\s*).*?(\s*)(?=<!-- /findings -->)", re.DOTALL)
_SEVERITIES: Mapping[Severity, tuple[str, str]] = {
    "default": ("default settings", "An ordinary request meets it at the default settings."),
    "option": ("an option", "An ordinary request meets it once a setting has been changed."),
    "corner": ("a corner", "It takes a rare input, such as a tie, a masked row or a huge batch."),
}
_RATINGS: Mapping[Rating, tuple[str, str]] = {
    "fix": ("yes", "The answer is plainly wrong, and the project means to get it right."),
    "duplicate": ("duplicate", "It has the same cause as another fault on these pages."),
    "deliberate": ("deliberate", "The project chose this behaviour, or documents the limit."),
    "marginal": ("marginal", "It does too little harm to be worth a report."),
}


def pages() -> dict[Path, str]:
    every = [vendor for vendor in vendors() if vendor.write_ups]
    links = {one.id: f"{_file(vendor)}#{one.id}" for vendor in every for one in vendor.write_ups}
    blocks = {_file(vendor): _vendor_page(vendor, links) for vendor in every}
    blocks["index.md"] = _index(every)
    return {FOLDER / name: "\n\n".join(page) + "\n" for name, page in blocks.items()}


def sentence(every: Sequence[Vendor]) -> str:
    """Counts only the faults that a maintainer would fix."""
    faults = [one for vendor in every for one in _to_fix(vendor)]
    projects = sum(bool(_to_fix(vendor)) for vendor in every)
    at_default = sum(one.severity == "default" for one in faults)
    reported = sum(bool(one.upstream) for one in faults)
    return (
        f"maskcheck has found {len(faults)} faults that a maintainer would fix, in releases of "
        f"{projects} projects. Of those, {at_default} show at default settings, and others have "
        f"reported {reported} upstream. The ratings are model-labelled."
    )


def with_sentence(readme: str) -> str:
    words = _wrapped(sentence(vendors()))
    written, places = _IN_THE_README.subn(lambda old: old[1] + words + old[2], readme)
    if places != 1:
        raise ValueError("the README needs one pair of <!-- findings --> and <!-- /findings -->")
    return written


def _to_fix(vendor: Vendor) -> list[WriteUp]:
    return [one for one in vendor.write_ups if one.rating == "fix"]


def _file(vendor: Vendor) -> str:
    return f"{vendor.folder.replace('_', '-')}.md"


def _index(every: Sequence[Vendor]) -> Iterator[str]:
    yield f"# Findings\n\n{_NOTICE}"
    yield _wrapped(
        f"{sentence(every)} Each fault has code that shows it without maskcheck. Nothing here ran "
        "on a GPU. To report a fault of your own, see "
        "[Report a fault upstream](../how-to/report-a-fault.md)."
    )
    counts = [
        [
            f"[{vendor.name}]({_file(vendor)})",
            *(str(sum(one.severity == s for one in _to_fix(vendor))) for s in _SEVERITIES),
            str(len(vendor.write_ups) - len(_to_fix(vendor))),
        ]
        for vendor in sorted(every, key=lambda vendor: -len(_to_fix(vendor)))
    ]
    columns = [f"to fix: {words}" for words, _ in _SEVERITIES.values()]
    yield _table(["project", *columns, "not worth a report"], counts)
    yield f"Projects that have no bundled adapter are on [a page of their own]({WRITTEN_BY_HAND})."

    yield "## How a fault is rated"
    yield "The **severity** says what it takes to meet the fault."
    yield _table(["severity", "meaning"], list(_SEVERITIES.values()))
    yield _wrapped(
        "A fault is on the **default path** if the faulty code runs for a user who changes no "
        "setting of the engine. The last rating says whether **a maintainer would fix** it."
    )
    yield _table(["would be fixed", "meaning"], list(_RATINGS.values()))
    yield _wrapped(
        "A model gave these ratings, from the engines' source, documentation and issue trackers. "
        "No maintainer has confirmed them. The search for upstream threads was not exhaustive, so "
        "search the tracker before you report a fault that has no link here."
    )

    yield "## Run a reproduction"
    yield _wrapped(
        "Paste the set-up blocks that it names, and then the reproduction. Each `# ->` comment "
        "gives what the faulty release prints."
    )
    yield _wrapped(
        "A server's reproduction asks the probe, a tiny model whose logits are known. Run "
        "`maskcheck probe probe --draft` to write it, and start the server with the line that is "
        f"printed for it, which listens on port {PORT_BY_HAND}. The `# ->` comment then gives a "
        "part of the reply. The best tokens after the prompt `A` are `b` and `d`, and the prompt "
        "`X` is answered with `Hello world<END>more 😀 bye`."
    )


def _vendor_page(vendor: Vendor, links: Mapping[str, str]) -> Iterator[str]:
    yield f"# Findings in {vendor.name}\n\n{_NOTICE}"
    yield _wrapped(
        "The faults that a maintainer would fix come first, worst first. [The overview](index.md) "
        "explains the ratings, which are model-labelled, and how to run a reproduction. Reports go "
        f"to [the project's tracker]({vendor.tracker})."
    )
    if vendor.text:
        yield vendor.text
    head = ["fault", "severity", "default path", "would be fixed", "upstream"]
    yield _table(head, [_summary(one) for one in vendor.write_ups])
    for one in vendor.write_ups:
        yield from _section(one, links)
    for name, code in vendor.setups.items():
        user = next(one for one in vendor.write_ups if name in one.reproduction.setup)
        yield f"## Set-up: {name}"
        yield _code(code, user)


def _summary(one: WriteUp) -> list[str]:
    return [
        f"[{one.title}](#{one.id})",
        _SEVERITIES[one.severity][0],
        "yes" if one.default_path else "no",
        _RATINGS[one.rating][0],
        ", ".join(f"[{thread.rpartition('/')[2]}]({thread})" for thread in one.upstream),
    ]


def _section(one: WriteUp, links: Mapping[str, str]) -> Iterator[str]:
    yield f"## {one.id}"
    first, *others = f"**{one.title}.** {one.text}".split("\n\n")
    yield from (_wrapped(first), *others)

    cause = (
        one.duplicate_of and f"It has the cause of [{one.duplicate_of}]({links[one.duplicate_of]})."
    )
    facts = {
        "Seen in": f"{one.versions}.",
        "Reached by": one.reached_by,
        "Not worth a report": one.why or cause,
        "Known findings": ", ".join(f"`{name}`" for name in one.known if one.known != (one.id,)),
    }
    yield "\n".join(_wrapped(f"- {name}: {fact}", "  ") for name, fact in facts.items() if fact)

    shown = one.reproduction
    needs = f"`{shown.needs}`" if shown.needs else f"the server `{shown.server}`"
    setups = " and ".join(f"[{name}](#set-up-{name})" for name in shown.setup)
    yield _wrapped(f"This needs {needs}" + (f", and the set-up {setups}." if setups else "."))
    yield _code(shown.code, one)


def _code(code: str, user: WriteUp) -> str:
    return f"```{'sh' if user.reproduction.server else 'python'}\n{code}```"


def _wrapped(words: str, indent: str = "") -> str:
    return textwrap.fill(
        words, 120, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    for path, page in pages().items():
        path.write_text(page, encoding="utf-8")
    README.write_text(with_sentence(README.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
