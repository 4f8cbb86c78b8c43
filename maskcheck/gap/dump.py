"""Reads a trainer's dump into named columns. Loading a file never runs code from it."""

import contextlib
import json
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from maskcheck.batch.recorded.array_files import count_archives
from maskcheck.errors import CannotCheck, explain

Records = Iterator[tuple[str, Any]]
"""Each object at the top of a file, with its place in words, such as "line 3"."""

_MAX_DEPTH = 32
_MAX_CONTAINERS = 20_000_000
_NOT_BLANK = re.compile(r"\S")
_HOW_TO_SAVE = (
    "Save a plain dict of tensors: `dict(batch.batch.items())` of verl's DataProto, or "
    "`vars(experience)` of OpenRLHF's Experience"
)


@dataclass
class Column:
    """The values under one name. A file with a record for each sequence has one in each record."""

    values: list[Any] = field(default_factory=list)
    places: list[str] = field(default_factory=list)


def read_columns(path: Path) -> dict[str, Column]:
    """A column's name is the keys that lead to it, with dots between them, less any positions."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        kinds = "a dump is read from .safetensors, .pt, .npz, .jsonl or .json files"
        is_pickle = path.suffix.lower() in (".pkl", ".pickle")
        advice = f", since loading a pickle runs code. {_HOW_TO_SAVE}" if is_pickle else ""
        raise CannotCheck(kinds + advice)
    columns: dict[str, Column] = {}
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise CannotCheck("it is empty")
    except OSError as error:
        raise CannotCheck(error.strerror) from None
    try:
        for place, record in reader(path):
            _collect(record, place, columns)
    except CannotCheck:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise CannotCheck(
            f"it is damaged, or is no {path.suffix} file ({explain(error)})"
        ) from None
    return columns


def _json(path: Path) -> Records:
    """JSON values one after another, which covers JSON Lines and a single document alike."""
    raw = path.read_bytes()
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        raise CannotCheck("it is not UTF-8 text") from None
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, start, end = 1, 0, 0
    while following := _NOT_BLANK.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        try:
            record, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise CannotCheck(f"it is cut short or is not JSON: {error.msg} ({where})") from None
        except ValueError as error:
            raise CannotCheck(f"line {line}: {error}") from None
        if not _is_record(record):
            raise CannotCheck(f"line {line} is not an object that holds named arrays")
        yield f"line {line}", record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"the key {key!r:.60} is given twice")
        record[key] = value
    return record


def _safetensors(path: Path) -> Records:
    from safetensors.torch import load_file  # NumPy has no bfloat16.

    yield "", load_file(path)


def _npz(path: Path) -> Records:
    _refuse_several_saves(path)
    with np.load(path, allow_pickle=False) as archive:
        for name in archive.files:
            try:
                yield "", {name: archive[name]}
            except ValueError:
                # Such a member, a list of prompts for one, matters only if it is asked for.
                yield "", {name: np.empty(1, object)}


def _pt(path: Path) -> Records:
    import torch
    from torch.nested._internal.nested_tensor import NestedTensor, _rebuild_njt

    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if is_archive:
        _refuse_several_saves(path)
    # verl saves nested tensors, which torch 2.16 no longer loads unless it is told to.
    allowed = torch.serialization.get_safe_globals()
    nested: list[Any] = [one for one in (NestedTensor, _rebuild_njt) if one not in allowed]
    try:
        with torch.serialization.safe_globals(nested):
            saved = torch.load(path, map_location="cpu", weights_only=True)
        yield "", saved
    except pickle.UnpicklingError:
        raise CannotCheck(
            "it is damaged, or holds more than tensors, numbers, lists and dicts. Other objects, "
            f"even NumPy arrays, are not loaded, since that would run code. {_HOW_TO_SAVE}"
        ) from None


def _refuse_several_saves(path: Path) -> None:
    """A loop that saves each step to one open file leaves several, and only one would be read."""
    if count_archives(path) > 1:
        raise CannotCheck("it holds several saves, one after another; give each its own file")


_READERS: Mapping[str, Callable[[Path], Records]] = {
    ".safetensors": _safetensors,
    ".pt": _pt,
    ".pth": _pt,
    ".npz": _npz,
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
}


def _is_record(value: Any) -> bool:
    """Whether it holds names: it is a dict, or a list of dicts."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Mapping)
    return isinstance(value, Mapping)


def _collect(record: Any, record_place: str, columns: dict[str, Column]) -> None:
    waiting = [("", record_place, record, 0)]
    containers = 0
    while waiting:
        name, place, value, depth = waiting.pop()
        if not _is_record(value):
            column = columns.setdefault(name, Column())
            column.values.append(_compact(value))
            column.places.append(place)
            continue
        containers += 1
        if depth > _MAX_DEPTH or containers > _MAX_CONTAINERS:  # A dict can hold itself.
            raise CannotCheck("its lists and dicts are too many, or too deeply nested")
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        inside = [(*_descend(name, place, key), item, depth + 1) for key, item in items]
        # safetensors sorts its keys as text, which puts `row.10` before `row.2`.
        inside.sort(key=lambda entry: len(entry[1]))
        waiting += reversed(inside)


def _descend(name: str, place: str, key: object) -> tuple[str, str]:
    """A number in a key, as in `samples.3.log_probs`, is a position and no part of the name."""
    for part in str(key).split("."):
        if part.isdecimal():
            place = f"{place}, item {part}" if place else f"item {part}"
        else:
            name = f"{name}.{part}" if name else part
    return name, place


def _compact(value: Any) -> Any:
    """A list of Python floats takes four times the memory of an array."""
    if isinstance(value, list) and value and isinstance(value[0], float | int):
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            return np.array(value, np.float64)
    return value
