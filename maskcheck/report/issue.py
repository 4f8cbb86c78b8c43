"""A report in Markdown, to paste into the issue tracker of a target's maintainers."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from maskcheck.errors import printable
from maskcheck.model.launch import PORT_BY_HAND
from maskcheck.report.markdown import code_span, fence, prose
from maskcheck.runner.issue import PROBE_FOLDER, Issue, Reproduction
from maskcheck.runner.targets import is_address

_MOST_LINES, _LONGEST_LINE, _LONGEST_TITLE = 30, 400, 160
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 8
_PATH_START = r"(?<![\w.~/-])"
_INSTALLED = re.compile(_PATH_START + r"/[^\s'\"]{0,400}/(?:site|dist)-packages/")
_ANY_HOME = re.compile(_PATH_START + r"/(?:home|Users)/[\w.-]+")


def scrub(text: str, target: str | None = None) -> str:
    """Takes out the environment's secrets, a server's address, and the user's own folders."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "[hidden]")
    if target and is_address(target):
        place = target.rpartition("://")[2].rstrip("/").removesuffix("/v1")
        address = rf"(\w+://)?{re.escape(place)}"
        text = re.sub(address, f"http://127.0.0.1:{PORT_BY_HAND}", text, flags=re.IGNORECASE)
    text = _INSTALLED.sub("", text)
    for folder, short in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            text = re.sub(_PATH_START + re.escape(str(folder)) + r"(?![\w.-])", short, text)
    return _ANY_HOME.sub("~", text)


def render(issue: Issue, target: str | None) -> str:
    return "\n\n".join(_Report(issue, target).blocks()) + "\n"


def advice(issue: Issue) -> Iterator[str]:
    """For the user who is about to file the report."""
    if isinstance(issue.reproduction, Reproduction):
        yield from (f"attach {path} to the report" for path in issue.reproduction.attachments)
    else:
        yield f"the report has no program for this case, because {issue.reproduction}"
    if issue.write_up:
        vendor, write_up = issue.write_up
        yield f"this is the known finding {write_up.id}"
        if write_up.upstream:
            yield f"it has been reported already: {write_up.upstream[0]}"
        elif write_up.rating != "fix":
            yield f"it is rated {write_up.rating}, so it may not be worth a report"
        else:
            yield f"reports on {vendor.name} go to {vendor.tracker}"


class _Report:
    def __init__(self, issue: Issue, target: str | None) -> None:
        self.issue, self._target = issue, target

    def blocks(self) -> Iterator[str]:
        issue, result = self.issue, self.issue.result
        sentence = textwrap.shorten(self._scrub(issue.fault.sentence), _LONGEST_TITLE)
        yield f"# {code_span(self._scrub(self._subject))}: {prose(sentence)}"
        yield from self._earlier_reports()
        yield "## Versions"
        yield self._lines(self._versions())
        yield "## Input"
        # The report goes out without the case file.
        yield self._lines(line.replace("the case file", "the reproduction") for line in issue.input)
        yield "## Expected"
        yield self._prose(issue.claim.summary)
        if followed := [f"{k}={v[0]}" for k, v in result.conventions.items() if len(v) == 1]:
            listed = ", ".join(map(code_span, followed))
            yield f"Where engines differ, it was held to these conventions: {listed}."
        yield "## Got"
        yield self._lines([issue.fault.sentence, *issue.fault.details])
        yield "## Reproduction"
        if isinstance(issue.reproduction, Reproduction):
            yield from self._reproduction(issue.reproduction)
        else:
            yield from self._no_reproduction()
        claim = code_span(f"{result.contract}/{issue.claim.name}")
        yield f"Found by maskcheck {result.environment['maskcheck']}, as a fault of {claim}."

    @property
    def _subject(self) -> str:
        result = self.issue.result
        if result.version or result.where == "http":
            return result.version or "server"
        return result.target.rpartition("/")[2]

    def _versions(self) -> Iterator[str]:
        result = self.issue.result
        yield from filter(None, [result.version])
        yield from (f"{name} {version}" for name, version in self.issue.packages.items())
        for name, value in result.environment.items():
            if name not in ("hardware", "hypothesis", "maskcheck"):
                yield f"{name} {value}"
        if result.where != "http" or result.version:  # The user's server may run elsewhere.
            yield f"ran on {result.where} ({result.environment['hardware']})"
        yield from (f"to run on a CPU: {change}" for change in result.substitutions)

    def _earlier_reports(self) -> Iterator[str]:
        if self.issue.write_up is None:
            return
        _, write_up = self.issue.write_up
        threads = " ".join(f"See {thread}." for thread in write_up.upstream)
        yield f"It has the symptom of a known fault: **{write_up.title}.** {threads}".strip()

    def _reproduction(self, made: Reproduction) -> Iterator[str]:
        attached = [code_span(path.name) for path in made.attachments]
        if made.commands:
            yield from self._requests(made, attached)
            return
        runner = f"torchrun --standalone --nproc-per-node {made.ranks}" if made.ranks else "python"
        words = [f"Save this as `repro.py`, and run `{runner} repro.py`."]
        if not made.program:
            words = [f"The program is too long to paste. Run {attached.pop(0)} with `{runner}`."]
        if made.module:
            words.append(f"{code_span(self._scrub(made.module))} must be importable.")
        words += [f"It reads the attached {name} from the current folder." for name in attached]
        yield " ".join(words)
        if made.program:
            yield self._fenced(made.program.rstrip("\n"), "python")
        yield "It was run without maskcheck, and printed:"
        yield self._lines(made.printed)

    def _requests(self, made: Reproduction, attached: list[str]) -> Iterator[str]:
        *starting, requests = made.commands
        model = "The server holds a tiny model whose logits are known."
        if starting:
            yield f"{model} Unpack the attached {attached[0]} as `{PROBE_FOLDER}`, and start it:"
            yield self._fenced("\n".join(starting), "sh")
        else:
            yield f"{model} `maskcheck probe DIR` writes it. Start the server on that model."
        yield "Then send what maskcheck sent:"
        yield self._fenced(requests, "sh")

    def _no_reproduction(self) -> Iterator[str]:
        yield self._prose(f"No program is given for this case, because {self.issue.reproduction}.")
        if self.issue.write_up is None:
            return
        vendor, write_up = self.issue.write_up
        yield f"This code shows that earlier fault on another input, in {write_up.versions}."
        yield write_up.text
        language = "sh" if write_up.reproduction.server else "python"
        yield self._fenced(vendor.program(write_up.reproduction).rstrip("\n"), language)

    def _scrub(self, text: str) -> str:
        return scrub(text, self._target)

    def _prose(self, words: str) -> str:
        return prose(self._scrub(words))

    def _lines(self, lines: Iterable[str]) -> str:
        # Scrubbed first, since half a secret would not be recognised.
        every = [printable(self._scrub(line)) for line in lines]
        shown = [x if len(x) <= _LONGEST_LINE else f"{x[:_LONGEST_LINE]}..." for x in every]
        more = [f"... and {len(shown) - _MOST_LINES} more lines"] if shown[_MOST_LINES:] else []
        return self._fenced("\n".join([*shown[:_MOST_LINES], *more]), "text")

    def _fenced(self, text: str, language: str) -> str:
        text = self._scrub(text)
        return f"{fence(text, 3)}{language}\n{text}\n{fence(text, 3)}"
