"""The text of `maskcheck list`."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from maskcheck import registry
from maskcheck.model.contract import AnyContract
from maskcheck.registry import Bundled
from maskcheck.report.text import table


def listing(names: Sequence[str]) -> str:
    contracts = list(map(registry.contract, names)) or registry.contracts()
    sections = ["\n".join(_lines(contract)) for contract in contracts]
    if not names:
        sections += [f"{name}: {error}" for name, error in registry.unavailable().items()]
    return "\n\n".join(sections)


def _target(target: Bundled) -> tuple[str, str, str]:
    adapter = target.adapter
    pins = {**({} if target.ours else adapter.conventions), **adapter.domain}
    state = target.why_unavailable() or target.version
    return adapter.name, state, " ".join(f"{key}={value}" for key, value in pins.items())


def _lines(contract: AnyContract) -> Iterator[str]:
    signature = contract.signature
    arguments = list(signature.positional)
    methods = signature.methods
    if own := [k for k in signature.keywords if not methods or k not in methods.keywords]:
        arguments += ["*", *own]
    yield f"{contract.name}: {contract.summary}"
    yield "  a URL" if contract.connect else f"  f({', '.join(arguments)})"
    if methods:
        for name, positional in methods.positional.items():
            keywords = ("*", *methods.keywords) if name == methods.with_keywords else ()
            yield f"    .{name}({', '.join((*positional, *keywords))})"
    sections: dict[str, Sequence[Sequence[str]]] = {
        "properties": [
            (contract.property_id(p.name), f"{p.summary} (strict)" if p.strict else p.summary)
            for p in contract.properties
        ],
        "conventions": [
            (f"{k}={'|'.join(o.values)}", o.summary)
            for k, o in contract.conventions.options.items()
        ],
        "domain": [
            (f"{k}={'|'.join(o.values)}", o.summary) for k, o in contract.domain.options.items()
        ],
        "targets": [_target(target) for target in registry.bundled(contract.name).values()],
    }
    for title, rows in sections.items():
        if rows:
            yield f"  {title}\n{indent(table(rows), '    ')}"
