"""The write-ups agree with the known findings, and a wrong one is refused by name."""

import pytest
import yaml

from maskcheck import registry
from maskcheck.corpus import known, write_ups
from maskcheck.errors import CannotCheck

VENDORS = write_ups.vendors()
WRITE_UPS = [one for vendor in VENDORS for one in vendor.write_ups]
GOOD = {
    "title": "It is wrong",
    "versions": "1.0.0",
    "severity": "option",
    "default_path": False,
    "reached_by": "Anyone.",
    "rating": "fix",
    "text": "It should be 2.",
    "reproduction": {"needs": "torch", "code": "print(1)  # -> 1\n"},
}


def test_every_known_finding_has_exactly_one_write_up():
    ids = {one.id for one in known.read_all(registry.known_files())}
    assert sorted(name for one in WRITE_UPS for name in one.known) == sorted(ids)


def test_a_duplicate_names_a_write_up_that_is_none_itself():
    originals = {one.id for one in WRITE_UPS if not one.duplicate_of}
    assert {one.duplicate_of for one in WRITE_UPS if one.duplicate_of} <= originals


def test_no_reproduction_needs_maskcheck_or_a_server_that_is_not_bundled():
    for vendor in VENDORS:
        for one in vendor.write_ups:
            assert "maskcheck" not in vendor.program(one.reproduction), one.id
            assert one.reproduction.server in ("", *registry.bundled("server")), one.id


def read(folder, **files):
    (folder / "_vendor.yaml").write_text("name: Example\ntracker: https://example.com\n")
    for name, changes in files.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(GOOD | changes))
    return write_ups.read_vendor(folder)


def test_the_worst_fault_that_would_be_fixed_comes_first(tmp_path):
    at_default = {"severity": "default", "default_path": True}
    vendor = read(
        tmp_path,
        a=at_default | {"rating": "deliberate", "why": "It says so."},
        b={"severity": "corner"},
        c={"severity": "corner", "default_path": True},
        d={},
        e=at_default,
    )
    assert [one.id for one in vendor.write_ups] == ["e", "d", "c", "b", "a"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"severity": "high"}, "severity should be 'default' or 'option' or 'corner'"),
        ({"severity": "default"}, "is on the default path"),
        ({"rating": "duplicate"}, "duplicate_of"),
        ({"rating": "marginal"}, '"why" it is marginal'),
        ({"upstream": ["issue 12"]}, "not the address of an issue"),
        ({"reproduction": {"needs": "torch", "code": "1"}}, "what it prints"),
        ({"reproduction": {**GOOD["reproduction"], "setup": ["x"]}}, "needs a set-up 'x'"),
    ],
)
def test_a_wrong_write_up_is_refused(tmp_path, changes, words):
    with pytest.raises(CannotCheck, match=words):
        read(tmp_path, wrong=changes)
