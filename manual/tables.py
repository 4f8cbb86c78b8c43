"""Writes the tables of each contract's reference page from the registry.

python -m manual.tables [CONTRACT ...]
"""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from maskcheck import registry
from maskcheck.model.contract import AnyContract, Option
from maskcheck.model.faults import Property
from maskcheck.registry import Bundled

FOLDER = Path(__file__).parent.parent / "docs/reference/contracts"
HEADINGS = [
    "The call",
    "Properties",
    "Conventions",
    "Domain",
    "Engines",
    "How it is judged",
    "Limits",
]
START, END = "<!-- python -m manual.tables writes this table -->", "<!-- end of the table -->"


def headings_of(page: str) -> list[str]:
    return re.findall(r"^## (.+)", page, re.MULTILINE)


def with_tables(page: str, contract: AnyContract) -> str:
    """The page, with a current table right under each heading that has one."""
    for heading, write in TABLES.items():
        old_table = rf"{re.escape(START)}.*?{re.escape(END)}\n*"
        place = re.search(rf"^## {heading}\n+({old_table})?", page, re.MULTILINE | re.DOTALL)
        if place is None:
            raise ValueError(f"the page of {contract.name} has no heading {heading!r}")
        section = f"## {heading}\n\n{START}\n\n{write(contract)}\n\n{END}\n\n"
        page = page[: place.start()] + section + page[place.end() :]
    return page


def _properties(contract: AnyContract) -> str:
    rows = [(_property_name(one), _claim(one)) for one in contract.properties]
    return _table(("property", "claim"), rows)


def _property_name(claim: Property) -> str:
    return (
        f"`{claim.name}` ([strict](../glossary.md#strict))" if claim.strict else f"`{claim.name}`"
    )


def _claim(claim: Property) -> str:
    if not claim.needs:
        return _text(claim.summary)
    return f"{_text(claim.summary)} It needs {_codes(claim.needs, ' or ')}."


def _conventions(contract: AnyContract) -> str:
    options = contract.conventions.options
    if not options:
        return "This contract has no conventions."
    rows = [(f"`{key}`", _codes(one.values), _meaning(one)) for key, one in options.items()]
    return _table(("`--convention`", "values", "meaning"), rows)


def _domain(contract: AnyContract) -> str:
    options = contract.domain.options
    if not options:
        return "This contract has no domain keys."
    rows = [
        (f"`{key}`", _codes(one.values), _meaning(one))
        for key, one in options.items()
        if key not in _EXPLAINED_IN_FORMS
    ]
    parts = [_table(("`--domain`", "values, the default first", "meaning"), rows)] if rows else []
    if forms := [key for key in options if key in _EXPLAINED_IN_FORMS]:
        parts.append(f"{_ON_FORMS} {_codes(forms)}.")
    return "\n\n".join(parts)


# Most contracts share the keys for a target's form, so one page explains them for all.
_EXPLAINED_IN_FORMS = {"shape", "arrays", "part", "answer", "masking"}
_ON_FORMS = "The target's [form](../forms.md) is recognised, unless these keys declare it:"


def _meaning(option: Option) -> str:
    """The summary. Each clause that opens with a value ("scalar: ...") gets a line of its own."""
    values = "|".join(map(re.escape, option.values))
    clauses = re.split(rf"; (?=(?:{values}):)", _text(option.summary))
    lines = [re.sub(rf"^({values}):", r"`\1`:", clause).removesuffix(".") for clause in clauses]
    return "<br>".join(f"{line}." for line in lines)


def _engines(contract: AnyContract) -> str:
    targets = registry.bundled(contract.name)
    if not targets:
        return "This contract has no bundled targets."
    rows = [
        (
            f"`{name}`",
            _needs(target),
            _text(target.adapter.path),
            _settings(target.adapter.conventions),
            _settings(target.adapter.domain),
        )
        for name, target in targets.items()
    ]
    return _table(("target", "needs", "code that it runs", "conventions", "domain"), _merged(rows))


def _merged(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Targets that are alike in all but their names share a row."""
    names: dict[tuple[str, ...], list[str]] = {}
    for name, *rest in rows:
        names.setdefault(tuple(rest), []).append(name)
    return [(", ".join(alike), *rest) for rest, alike in names.items()]


def _needs(target: Bundled) -> str:
    engine, adapter = target.engine, target.adapter
    packages = {} if target.ours else {engine.package: [engine.versions]}
    for package, versions in adapter.needs.items():
        packages.setdefault(package, []).append(versions)
    needs = [f"`{package}{_in_all(ranges)}`" for package, ranges in packages.items()]
    needs += [f"`{tool}`" for tool in adapter.tools]
    if "cpu" not in adapter.devices:
        needs.append("a GPU")
    return ", ".join(needs)


def _in_all(ranges: Sequence[str]) -> str:
    """One version range that holds where all of these do. A later bound narrows an earlier one."""
    bounds = [bound for one in ranges for bound in one.split(",") if bound]
    by_operator = {bound.rstrip("0123456789."): bound for bound in bounds}
    return ",".join(by_operator.values())


def _settings(chosen: Mapping[str, str]) -> str:
    words = " ".join(f"{key}={value}" for key, value in sorted(chosen.items()))
    return f"`{words}`" if words else ""


def _codes(words: Iterable[str], between: str = ", ") -> str:
    return between.join(f"`{word}`" for word in words)


def _text(sentence: str) -> str:
    """A sentence that was written for a terminal, safe in a cell of a Markdown table."""
    return re.sub(r"([|*])", r"\\\1", sentence).replace("<", "&lt;")


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A column with nothing in it is left out."""
    used = [column for column in range(len(head)) if any(row[column] for row in rows)]
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(line[column] for column in used)} |" for line in lines)


TABLES: Mapping[str, Callable[[AnyContract], str]] = {
    "Properties": _properties,
    "Conventions": _conventions,
    "Domain": _domain,
    "Engines": _engines,
}


def main(names: Sequence[str]) -> int:
    status = 0
    for contract in [registry.contract(name) for name in names] or registry.contracts():
        path = FOLDER / f"{contract.name}.md"
        page = path.read_text(encoding="utf-8") if path.exists() else ""
        if headings_of(page) == HEADINGS:
            path.write_text(with_tables(page, contract), encoding="utf-8")
        else:
            print(f"{path} needs these headings: {', '.join(HEADINGS)}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
