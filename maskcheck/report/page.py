"""report.html: one page with no script and nothing to fetch."""

import functools
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from maskcheck import contracts
from maskcheck.contracts.base import BitsPicture, MassPicture
from maskcheck.corpus import jsonfile
from maskcheck.report import content, pictures
from maskcheck.report.text import printable


def render(report: content.Report) -> str:
    anchors = {id(result): f"check-{number}" for number, result in enumerate(report.ran, 1)}
    return _template().render(report=report, anchor=lambda result: anchors[id(result)])


def _visible(value: Any) -> Any:
    """Escaping makes markup harmless. This does the same for control and direction characters."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value


def _summary(name: str) -> str:
    """What a contract or a property claims. A report may name some that this release lacks."""
    contract_name = name.partition("/")[0]
    if contract_name not in contracts.NAMES:
        return ""
    contract = contracts.load(contract_name)
    summaries = {f"{contract.name}/{p.name}": p.summary for p in contract.properties}
    return {contract.name: contract.summary, **summaries}.get(name, "")


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        content=content, pictures=pictures, summary=_summary, dumps=jsonfile.dumps
    )
    environment.tests.update(
        mass=lambda picture: isinstance(picture, MassPicture),
        bits=lambda picture: isinstance(picture, BitsPicture),
    )
    return environment.get_template("page.html")
