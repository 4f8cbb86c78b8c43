"""The case file: one case, and what it was judged under."""

import dataclasses
import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskcheck import registry
from maskcheck.corpus import codec, jsonfile
from maskcheck.errors import CannotCheck, unknown
from maskcheck.kit import Option
from maskcheck.model.contract import AnyContract

FORMAT, VERSION = "maskcheck-case", 1
MAX_WORLD_SIZE = 1024
MAX_EARLIER_CALLS = 8
MAX_ID = 200


@dataclass(frozen=True, kw_only=True)
class Stored:
    id: str
    contract: str
    property: str = ""
    """The id of the property that it failed."""
    reason: str = ""
    source: str = ""
    """A public report of the fault, if there is one."""
    catches: str = ""
    """The target that it failed on. A label: it is never imported."""
    conventions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The values that remained for each convention. Those left out are inferred on replay."""
    inferred: tuple[str, ...] = ()
    """Which of them were not pinned."""
    domain: Mapping[str, str] = field(default_factory=dict)
    world_size: int = 1
    after: tuple[Any, ...] = ()
    """Cases to run first, for a fault that needs earlier calls."""
    case: Any

    def __post_init__(self) -> None:
        if not 1 <= self.world_size <= MAX_WORLD_SIZE:
            raise ValueError(f"world_size should be from 1 to {MAX_WORLD_SIZE}")
        if len(self.id) > MAX_ID or set(self.id) & set("/\\") or not self.id.isprintable():
            raise ValueError(f"id should be a file name of at most {MAX_ID} characters")
        if len(self.after) > MAX_EARLIER_CALLS:
            raise ValueError(f"after should hold at most {MAX_EARLIER_CALLS} cases")


def check_conventions(contract: AnyContract, chosen: Mapping[str, Sequence[str]]) -> None:
    _refuse_unknown(f"{contract.name} convention", contract.conventions.options, chosen)


def check_domain(contract: AnyContract, chosen: Mapping[str, str]) -> None:
    options = contract.domain.options
    listed = {key: str(value).split(",") for key, value in chosen.items()}
    _refuse_unknown(f"{contract.name} domain key", options, listed)
    for key, values in listed.items():
        if len(values) > 1 and not options[key].many:
            raise CannotCheck(f"{key} takes one value, not {len(values)}")


def _refuse_unknown(
    what: str, options: Mapping[str, Option], chosen: Mapping[str, Sequence[str]]
) -> None:
    for key, values in chosen.items():
        if key not in options:
            raise unknown(what, key, options)
        for value in values or ("",):
            if value not in options[key].values:
                raise unknown(f"{key} value", value, options[key].values)


def shipped(contracts: Iterable[AnyContract]) -> list[Path]:
    """The folders of the cases that come with these contracts."""
    return [contract.cases.shipped for contract in contracts if contract.cases.shipped]


def name_for(stored: Stored) -> str:
    """An id that follows from the content, so that a file is only ever replaced by its equal."""
    content = jsonfile.dumps(codec.encode(dataclasses.replace(stored, id="")))
    return f"{stored.contract}-{hashlib.sha256(content.encode()).hexdigest()[:10]}"


def to_json(stored: Stored) -> dict[str, Any]:
    data = {key: value for key, value in codec.encode(stored).items() if value not in ("", [], {})}
    digest = registry.contract(stored.contract).cases.digest(stored.case)
    return {"format": FORMAT, "version": VERSION, **data, **({"digest": digest} if digest else {})}


def from_json(data: Mapping[str, Any]) -> Stored:
    """The stored case in a file's object, less its header. Raises ValueError."""
    fields = {key: value for key, value in data.items() if key != "digest"}
    stored = codec.decode(fields, Stored, codec.WHOLE_FILE)
    try:
        contract = registry.contract(stored.contract)
        check_conventions(contract, stored.conventions)
        check_domain(contract, stored.domain)
        ids = [contract.property_id(p.name) for p in contract.properties]
        if stored.property and stored.property not in ids:
            raise unknown("property", stored.property, ids)
    except CannotCheck as error:
        raise ValueError(str(error)) from None
    if not stored.id:
        raise ValueError("id should not be empty")
    case = codec.decode(stored.case, contract.cases.type)
    after = tuple(codec.decode(item, contract.cases.type, "after") for item in stored.after)
    # A case keeps what it expands to. Hashing a copy keeps a corpus small in memory.
    copy = codec.decode(stored.case, contract.cases.type) if "digest" in data else None
    if copy is not None and data["digest"] != contract.cases.digest(copy):
        raise ValueError(
            'its recipe does not expand to its "digest"; if you edited the case, remove that key'
        )
    return dataclasses.replace(stored, case=case, after=after)


def read(path: Path) -> Stored:
    try:
        return from_json(jsonfile.read(path, FORMAT, VERSION))
    except ValueError as error:
        raise CannotCheck(f"{path}: {error}") from None


def write(stored: Stored, folder: Path) -> Path:
    path = folder / f"{stored.id}.json"
    jsonfile.write_text(path, jsonfile.dumps(to_json(stored)) + "\n")
    return path


def read_all(paths: Iterable[Path]) -> tuple[dict[Path, Stored], list[str]]:
    """The cases in these files and folders, and one message for each that cannot be read."""
    cases = {}
    problems: list[str] = []
    for path in paths:
        for file in _files_in(path, problems) if os.path.isdir(path) else [path]:
            try:
                cases[file] = read(file)
            except CannotCheck as error:
                problems.append(str(error))
    return cases, problems


def _files_in(folder: Path, problems: list[str]) -> list[Path]:
    found = []
    for place, folders, names in os.walk(
        folder, onerror=lambda error: problems.append(f"{error.filename}: {error.strerror}")
    ):
        # Editors and macOS leave hidden copies. A report folder may be named whole.
        folders[:] = [name for name in folders if not name.startswith(".")]
        names = [name for name in names if not name.startswith(".") and name != "report.json"]
        found += [Path(place, name) for name in names if name.lower().endswith(".json")]
    return sorted(found)
