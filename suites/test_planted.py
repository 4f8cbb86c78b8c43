"""Every property can fail, no correct target does, and each shipped case earns its place."""

import pytest

from maskcheck import registry
from maskcheck.corpus import files, known
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites import planted

NAMES = [contract.name for contract in registry.contracts()]
EVERYTHING = planted.everything()
SHIPPED, UNREADABLE = files.read_all(files.shipped(registry.contracts()))
KNOWN = known.read_all(registry.known_files())
STORED_FOR = {f"{stored.contract}:{stored.catches}" for stored in SHIPPED.values()}


def quick_ones():
    """`make test` runs one control of each contract, and shows each property to fail once: on a
    shipped case if it has one, or else by a search. `make test-slow` runs all the rest."""
    shown = {(entry.contract, entry.fails) for entry in EVERYTHING if entry.id in STORED_FOR}
    for entry in sorted(EVERYTHING, key=lambda entry: (entry.slow, entry.costly, entry.aimed)):
        if (entry.contract, entry.fails) not in shown and not entry.slow:
            shown.add((entry.contract, entry.fails))
            yield entry.id


QUICK = set(quick_ones())


def as_parameter(entry):
    if entry.id not in QUICK:
        return pytest.param(entry, id=entry.id, marks=pytest.mark.slow)
    # A check on ranks starts a process for each.
    is_costly = entry.costly or registry.contract(entry.contract).ranked
    marks = [pytest.mark.slow, pytest.mark.ci] if is_costly else []
    return pytest.param(entry, id=entry.id, marks=marks)


CONTROLS = [as_parameter(entry) for entry in EVERYTHING if not entry.fails]
FAULTS = [as_parameter(entry) for entry in EVERYTHING if entry.fails]
FIRST_FAULTS = [
    pytest.param(
        next(entry for entry in planted.of(name) if entry.fails),
        marks=[pytest.mark.slow] if registry.contract(name).ranked else [],
    )
    for name in NAMES
]

# The kinds of fault in public trackers that a contract covers.
KINDS = {
    "row stride taken for the width",
    "integer width",
    "another row's parameter or mask",
    "draft layout",
    'spellings of "off", mixed batches',
    "ties",
    "rounding at the cut",
    "filter order differs between paths",
    "padding and tail bits",
    "shards masked as if whole",
    "rollback and termination",
    "stale slot",
    "empty support",
    "defaults against determinism",
}


def check(entry, **options):
    if entry.contract in ("grammar-matcher", "guided-decoder"):
        pytest.importorskip("xgrammar")
    options = Options(shipped=False, isolate=entry.isolate, **{**options, **entry.options})
    contract = planted.barely_drawing(entry.contract) if entry.aimed else entry.contract
    return run_check(contract, entry.target, options)


@pytest.mark.parametrize("entry", FAULTS)
def test_a_fault_is_caught_by_its_property(entry, monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    result = check(entry, properties=[entry.fails], stop_at_first=True)
    assert f"{entry.contract}/{entry.fails}" in [finding.property for finding in result.findings]


@pytest.mark.parametrize("entry", FIRST_FAULTS, ids=lambda entry: entry.id)
def test_each_contract_shrinks_a_fault_to_a_case_that_replays(entry, tmp_path):
    findings = check(entry, properties=[entry.fails], stop_at_first=True, report=tmp_path).findings
    # It stops after the first fault, but may have met another while shrinking that one.
    (finding,) = (one for one in findings if "Not fully shrunk." not in one.notes)
    stored, _ = files.read_all([tmp_path / "cases"])
    (result,) = run_replay(stored, entry.target, Options(isolate=entry.isolate))
    assert finding.property in [again.property for again in result.findings]


def assert_passes(entry, result):
    assert [finding.sentence for finding in result.findings] == []
    assert {key: result.conventions[key] for key in entry.conventions} == {
        key: (value,) for key, value in entry.conventions.items()
    }


@pytest.mark.parametrize("entry", CONTROLS)
def test_a_control_passes_and_its_conventions_are_named(entry):
    assert_passes(
        entry, check(entry, examples=registry.contract(entry.contract).cases.examples // 8)
    )


@pytest.mark.slow
@pytest.mark.parametrize("entry", [c for c in CONTROLS if c.values[0].contract == "keep-mask"])
def test_a_control_passes_20_000_cases(entry):
    assert_passes(entry, check(entry, examples=20_000, seed=1))


@pytest.mark.parametrize("name", NAMES)
def test_every_property_has_a_planted_fault(name):
    covered = {entry.fails for entry in planted.of(name)}
    assert covered == {None, *(p.name for p in registry.contract(name).properties)}


def test_every_kind_of_reported_fault_is_planted_and_has_a_shipped_case():
    assert {entry.kind for entry in EVERYTHING} - {""} == KINDS
    assert {entry.kind for entry in EVERYTHING if entry.id in STORED_FOR} >= KINDS


def test_the_shipped_cases_are_readable_and_explained():
    assert not UNREADABLE
    assert len(SHIPPED) >= 40
    for path, stored in SHIPPED.items():
        assert path.stem == stored.id
        assert stored.reason
        assert stored.property
        assert not stored.conventions, "they would be held against every target"


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_case_fails_on_what_it_stands_for(path):
    stored = SHIPPED[path]
    bundled = registry.bundled(stored.contract).get(stored.catches)
    if bundled and bundled.engine.package not in ("xgrammar", "llguidance", "outlines-core"):
        pytest.skip(f"`make engines` replays it on {bundled.engine.package}")
    if bundled or stored.contract in ("grammar-matcher", "guided-decoder"):
        pytest.importorskip(bundled.engine.package.replace("-", "_") if bundled else "xgrammar")
    own = [one for one in KNOWN if one.case.id == stored.id]
    if bundled and own and not any(one.applies(stored.contract, stored.catches) for one in own):
        pytest.skip(f"the installed {bundled.engine.package} does not have this fault")
    faults = {entry.target.__name__: entry for entry in planted.of(stored.contract)}
    target = stored.catches if bundled else faults[stored.catches].target
    options = Options(isolate=not bundled and faults[stored.catches].isolate)
    (result,) = run_replay({path: stored}, target, options)
    assert stored.property in [finding.property for finding in result.findings]
