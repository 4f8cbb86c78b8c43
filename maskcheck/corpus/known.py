"""The known-findings file: faults that are excused, each by a narrow symptom.

{"format": "maskcheck-known", "version": 1, "findings": [{
    "id": "...", "reason": "...", "properties": ["bitmask-apply/memory"], "symptom": "...",
    "package": "xgrammar", "versions": "==0.2.9", "targets": ["xgrammar"],
    "case": "a path relative to this file, or the content of a case file"}]}
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from maskcheck import registry
from maskcheck.corpus import codec, files, jsonfile
from maskcheck.errors import CannotCheck, unknown
from maskcheck.kit import Fault

FORMAT, VERSION = "maskcheck-known", 1


@dataclass(frozen=True, kw_only=True)
class Known:
    id: str
    reason: str
    properties: tuple[str, ...]
    """The ids of the properties under which it is excused."""
    symptom: str
    package: str = ""
    versions: str = ""
    """The versions of `package` that have the fault, as a pip specifier."""
    targets: tuple[str, ...] = ()
    """The targets that have the fault; none means any."""
    case: Any
    """A `files.Stored`, once read."""

    def __post_init__(self) -> None:
        if not self.id:
            raise ValueError("id should not be empty")
        if not re.fullmatch(r"(\w([\w.-]*\w)?)?", self.package, re.ASCII):
            raise ValueError(f"{self.package!r} is not the name of a package")

    def applies(self, contract: str, target: str) -> bool:
        if self.case.contract != contract or target not in (self.targets or (target,)):
            return False
        if not self.package:
            return True
        version = registry.version_of(self.package)
        return bool(version) and registry.in_range(version, self.versions)

    def excuses(self, case: Any, outcome: Any, fault: Fault) -> bool:
        """`outcome` is None if the call did not return."""
        if f"{self.case.contract}/{fault.property}" not in self.properties:
            return False
        name, _, argument = self.symptom.partition(":")
        if name == "same-case":
            return repr(case) == repr(self.case.case)
        if name == "says":
            return argument in fault.sentence
        if name == "reaches":
            contract = registry.contract(self.case.contract)
            return outcome is not None and argument in contract.tags(case, outcome)
        return registry.symptoms()[name](case, outcome, fault)


@dataclass(frozen=True)
class _File:
    findings: tuple[Known, ...]

    def __post_init__(self) -> None:
        # Excused cases are counted by id, so two entries that can apply together need two ids.
        keys = Counter((k.id, k.targets, k.versions) for k in self.findings)
        for (name, *_), times in keys.items():
            if times > 1:
                raise ValueError(f"the id {name!r} appears twice")


def read_all(paths: Iterable[Path]) -> list[Known]:
    found: list[Known] = []
    for path in paths:
        data = jsonfile.read(path, FORMAT, VERSION)
        place = ""
        try:
            for index, entry in enumerate(codec.decode(data, _File, codec.WHOLE_FILE).findings):
                place = f"findings[{index}]: "
                found.append(_resolve(entry, path))
        except (ValueError, CannotCheck) as error:
            raise CannotCheck(f"{path}: {place}{error}") from None
    return found


def _resolve(known: Known, path: Path) -> Known:
    if isinstance(known.case, str):
        stored = files.read(path.parent / known.case)
    else:
        stored = files.from_json(jsonfile.without_header(known.case, files.FORMAT, files.VERSION))
    name, _, argument = known.symptom.partition(":")
    plain = ["same-case", *registry.symptoms()]
    if known.symptom not in plain and not (name in ("says", "reaches") and argument):
        raise unknown("symptom", known.symptom, ["says:TEXT", "reaches:TAG", *plain])
    ids = [f"{stored.contract}/{p.name}" for p in registry.contract(stored.contract).properties]
    for property_id in known.properties or ("",):
        if property_id not in ids:
            raise unknown("property", property_id, ids)
    if known.versions and not known.package:
        raise ValueError('it has "versions" but no "package"')
    try:
        SpecifierSet(known.versions)
    except InvalidSpecifier:
        raise ValueError(
            f'{known.versions!r} is not a version range such as ">=0.2,<0.3"'
        ) from None
    return dataclasses.replace(known, case=stored)
