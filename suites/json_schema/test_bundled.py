"""The three engines: nothing but their known findings, which the search finds by itself."""

import json

import pytest

from benchmarks import schema_keywords
from maskcheck import registry
from maskcheck.contracts.schemas.contract import JSON_SCHEMA
from maskcheck.contracts.schemas.strategy.cases import case_for
from maskcheck.corpus import known
from maskcheck.kit import Fault
from maskcheck.oracle.json_text import parse, spell
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.json_schema import applications

pytestmark = [pytest.mark.slow, pytest.mark.ci]


def load(name):
    bundled = registry.bundled("json-schema")[name]
    if reason := bundled.why_unavailable():
        pytest.skip(reason)
    return bundled.adapter.load()


def failing(name):
    """For each ordinary schema that fails, the known findings and the kinds of other faults."""
    target, scope, found = load(name), schema_keywords.SCOPE, {}
    every = known.read_all(registry.known_files())
    excuses = [one for one in every if one.applies("json-schema", name)]
    for title, schema in applications.SCHEMAS.items():
        case = case_for(spell(parse(json.dumps(schema).encode())).decode(), given=True)
        outcome = JSON_SCHEMA.call(target, case, scope, "cpu")
        for fault in JSON_SCHEMA.judge(case, outcome, scope, {}):
            if isinstance(fault, Fault):
                ids = (one.id for one in excuses if one.excuses(case, outcome, fault))
                found.setdefault(title, set()).add(next(ids, fault.kind))
    return found


def test_llguidance_enforces_ordinary_schemas():
    assert failing("llguidance") == {"Person": {"llguidance-schema-escaped-key"}}


def test_xgrammar_enforces_ordinary_schemas_but_for_surrogates():
    found = {
        title: ids - {"xgrammar-schema-surrogate"} for title, ids in failing("xgrammar").items()
    }
    assert {title: ids for title, ids in found.items() if ids} == {
        "Ticket": {"uniqueItems", "xgrammar-schema-raw-strings"}
    }


@pytest.mark.parametrize("name", registry.bundled("json-schema"))
def test_the_search_finds_each_known_finding_and_nothing_else(name):
    load(name)
    options = Options(known=registry.known_files(), shipped=False)
    result = run_check("json-schema", name, options)
    assert [finding.sentence for finding in result.findings] == []
    assert result.known
    assert [one.id for one in result.known if not (one.reproduces and one.smallest)] == []


def test_the_published_table_is_what_the_engines_do():
    for name in registry.bundled("json-schema"):
        load(name)
    assert schema_keywords.page() == schema_keywords.PAGE.read_text(encoding="utf-8")
