"""The text of `maskcheck list`."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

from maskcheck import contracts, engines
from maskcheck.contracts.base import Contract
from maskcheck.corpus.known import version_of
from maskcheck.engines.base import Bundled
from maskcheck.report.text import table
from maskcheck.runner.matrix import absent


def listing(names: Sequence[str]) -> str:
    return "\n\n".join("\n".join(_lines(contracts.load(name))) for name in names or contracts.NAMES)


def _target(target: Bundled) -> tuple[str, str, str]:
    version = "ours" if target.ours else f"{target.package} {version_of(target.package)}"
    pins = {**({} if target.ours else target.conventions), **target.domain}
    return target.name, absent(target) or version, " ".join(f"{k}={v}" for k, v in pins.items())


def _lines(contract: Contract[Any]) -> Iterator[str]:
    signature = contract.signature
    arguments = [*signature.positional, *(("*", *signature.keywords) * bool(signature.keywords))]
    yield f"{contract.name}: {contract.summary}"
    yield f"  f({', '.join(arguments)})"
    sections: dict[str, Sequence[Sequence[str]]] = {
        "properties": [
            (f"{contract.name}/{p.name}", p.summary + " (strict)" * p.strict)
            for p in contract.properties
        ],
        "conventions": [
            (f"{k}={'|'.join(o.values)}", o.summary) for k, o in contract.conventions.items()
        ],
        "domain": [(f"{k}={'|'.join(o.values)}", o.summary) for k, o in contract.domain.items()],
        "targets": [_target(target) for target in engines.targets(contract.name).values()],
    }
    for title, rows in sections.items():
        if rows:
            yield f"  {title}\n{indent(table(rows), '    ')}"
