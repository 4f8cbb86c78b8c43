"""report.html: one page with no script and nothing to fetch."""

import contextlib
import functools
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from maskcheck import registry
from maskcheck.corpus import codec, jsonfile
from maskcheck.errors import printable
from maskcheck.report import content, figures
from maskcheck.report.text import count
from maskcheck.runner.results import Finding

_PAGE = Path(__file__).with_name("templates") / "page.html"


def render(report: content.Report) -> str:
    anchors = {id(result): f"check-{number}" for number, result in enumerate(report.ran, 1)}
    return template(_PAGE).render(report=report, anchor=lambda result: anchors[id(result)])


def _visible(value: Any) -> Any:
    """Escaping makes markup harmless. This does the same for control and direction characters."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value


def _summary(name: str) -> str:
    """What a contract or a property claims. A report may name some that this release lacks."""
    contract_name = name.partition("/")[0]
    if not registry.has_contract(contract_name):
        return ""
    contract = registry.contract(contract_name)
    summaries = {contract.property_id(p.name): p.summary for p in contract.properties}
    return {contract.name: contract.summary, **summaries}.get(name, "")


def _draw(finding: Finding) -> Markup:
    """The finding's picture, by its contract's template. Nothing if that is not installed."""
    contract_name = finding.property.partition("/")[0]
    if not isinstance(finding.picture, dict) or not registry.has_contract(contract_name):
        return Markup()
    fields = dict(finding.picture)
    type_name = fields.pop("type", None)
    for kind in registry.contract(contract_name).pictures:
        if kind.__name__ == type_name:
            with contextlib.suppress(codec.DecodeError):
                return Markup(template(kind.template).render(picture=codec.decode(fields, kind)))
    return Markup()


@functools.cache
def template(path: Path) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([path.parent, _PAGE.parent]),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(content=content, draw=_draw, summary=_summary, dumps=jsonfile.dumps)
    environment.globals.update(figures=figures)
    environment.filters.update(counted=count)
    return environment.get_template(path.name)
