"""Each contract's page has the same headings, and tables that say what the registry says."""

import dataclasses

import pytest

from manual import tables
from maskcheck import kit, registry

EMPTY = "".join(f"## {heading}\n\nProse on {heading}.\n\n" for heading in tables.HEADINGS)


@pytest.mark.parametrize("name", [one.name for one in registry.contracts()])
def test_the_tables_are_current(name):
    page = (tables.FOLDER / f"{name}.md").read_text(encoding="utf-8")
    assert tables.headings_of(page) == tables.HEADINGS
    current = tables.with_tables(page, registry.contract(name))
    assert page == current, f"run: python -m manual.tables {name}"


def test_the_list_of_contracts_links_to_each():
    page = (tables.FOLDER / "index.md").read_text(encoding="utf-8")
    assert [one.name for one in registry.contracts() if f"]({one.name}.md)" not in page] == []


def test_a_table_is_replaced_and_the_prose_is_kept():
    contract = registry.contract("bitmask-valid")
    added = kit.Property("new", "Both |a| and a * b hold.", needs=("a", "b"))
    grown = dataclasses.replace(contract, properties=(*contract.properties, added))
    page = tables.with_tables(tables.with_tables(EMPTY, contract), grown)
    assert page == tables.with_tables(EMPTY, grown)
    assert r"| `new` | Both \|a\| and a \* b hold. It needs `a` or `b`. |" in page
    assert page.count("Prose on") == len(tables.HEADINGS)


def test_a_convention_and_a_domain_key_of_one_name_are_both_shown():
    page = tables.with_tables(EMPTY, registry.contract("keep-mask"))
    [row] = [line for line in page.splitlines() if line.startswith("| `transformers`")]
    assert "temperature=first" in row
    assert "temperature=positive" in row
