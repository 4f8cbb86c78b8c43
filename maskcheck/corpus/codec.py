"""Frozen dataclasses to JSON values and back, exactly, guided by their type hints.

A field may be a bool, int, float, str, bytes, None, Literal, tuple, Mapping with str keys, another
such dataclass, or a union of those. Dataclasses in one union are told apart by a "type" key that
holds the class name. Decoding builds only the types that the hints name, so it never runs code
from a file. A dataclass checks its own values in `__post_init__` and raises ValueError.
"""

import dataclasses
import functools
import math
import types
from collections.abc import Mapping
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

WHOLE_FILE = "the file"
"""A `path` under which errors name keys alone."""

_NOT_FINITE = ("inf", "-inf", "nan")
_hints = functools.cache(get_type_hints)


class DecodeError(ValueError):
    """The data does not fit the type. The message names the place."""


def encode(value: Any, hint: Any = None) -> Any:
    """`value` as data that `json.dumps` writes without loss."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        hints = _hints(type(value))
        tag = {"type": type(value).__name__} if len(_classes(hint)) > 1 else {}
        names = [field.name for field in dataclasses.fields(value)]
        return tag | {name: encode(getattr(value, name), hints[name]) for name in names}
    if isinstance(value, tuple | list):
        items = _item_hints(_member(hint, tuple), len(value)) or [None] * len(value)
        return [encode(item, of) for item, of in zip(value, items, strict=True)]
    if isinstance(value, Mapping):
        of = (get_args(_member(hint, Mapping)) or (None,))[-1]
        return {key: encode(item, of) for key, item in value.items()}
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def decode(data: Any, hint: type[T], path: str = "case") -> T:
    """The `hint` that `data` stands for. `path` names `data` in errors."""
    try:
        return cast(T, _decode(data, hint, path))
    except RecursionError:
        raise DecodeError(f"{path} is nested too deeply") from None


def _decode(data: Any, hint: Any, path: str) -> Any:
    if hint is Any:
        return data
    members = [member for member in _members(hint) if _accepts(member, data)]
    if not members:
        raise DecodeError(f"{path} should be {_describe(hint)}, not {_excerpt(data)}")
    if len(classes := _classes(hint)) > 1 and isinstance(data, dict):
        members = [member for member in classes if member.__name__ == data.get("type")]
        if not members:
            raise DecodeError(f"{path}.type should be {_describe(hint)}")
        data = {key: item for key, item in data.items() if key != "type"}
    # In `int | float` or `float | str`, the member that is the data's own type wins.
    hint = type(data) if type(data) in members else members[0]
    if dataclasses.is_dataclass(hint):
        return _decode_fields(data, hint, path)
    if get_origin(hint) is tuple:
        items = _item_hints(hint, len(data))
        if len(items) != len(data):
            raise DecodeError(f"{path} should have {len(items)} items, not {len(data)}")
        return tuple(_decode(data[i], of, f"{path}[{i}]") for i, of in enumerate(items))
    if get_origin(hint) is Mapping:
        return {k: _decode(item, get_args(hint)[1], _at(path, k)) for k, item in data.items()}
    if hint is bytes:
        return data.encode("latin-1")
    return float(data) if hint is float else data


def _decode_fields(data: dict[str, Any], cls: Any, path: str) -> Any:
    hints = _hints(cls)
    fields = {field.name: field for field in dataclasses.fields(cls)}
    for name in sorted(data.keys() - fields.keys()):
        raise DecodeError(f"{path} has an unknown key {_excerpt(name)}")
    for name, field in fields.items():
        if name not in data and field.default is field.default_factory is dataclasses.MISSING:
            raise DecodeError(f"{path} lacks the key {name!r}")
    values = {name: _decode(item, hints[name], _at(path, name)) for name, item in data.items()}
    try:
        return cls(**values)
    except ValueError as error:
        raise DecodeError(f"{path}: {error}") from None


def _accepts(hint: Any, data: Any) -> bool:
    """Whether `data` has the right outer form for `hint`, which is not a union."""
    origin = get_origin(hint)
    if origin is Literal:
        return any(type(data) is type(value) and data == value for value in get_args(hint))
    if origin is tuple:
        return isinstance(data, list)
    if origin is Mapping or dataclasses.is_dataclass(hint):
        return isinstance(data, dict)
    if hint is float:
        return type(data) is float or data in _NOT_FINITE or _accepts(int, data)
    if hint is int:
        return type(data) is int and -(2**63) <= data < 2**64
    if hint is bytes:
        return isinstance(data, str) and max(data, default="") <= "\xff"
    return type(data) is hint


def _members(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)


def _member(hint: Any, origin: Any) -> Any:
    return next((member for member in _members(hint) if get_origin(member) is origin), None)


def _classes(hint: Any) -> list[Any]:
    return [member for member in _members(hint) if dataclasses.is_dataclass(member)]


def _item_hints(hint: Any, count: int) -> list[Any]:
    items = get_args(hint)
    return [items[0]] * count if items and items[-1] is ... else list(items)


def _describe(hint: Any) -> str:
    words: dict[Any, str] = {
        bool: "true or false",
        int: "a 64-bit integer",
        float: "a number",
        str: "a string",
        bytes: "a string of characters up to U+00FF",
        type(None): "null",
        tuple: "a list",
        Mapping: "an object",
    }
    return " or ".join(
        " or ".join(map(repr, get_args(member)))
        if get_origin(member) is Literal
        else words.get(get_origin(member) or member) or f"an object ({member.__name__})"
        for member in _members(hint)
    )


def _at(path: str, key: str) -> str:
    name = key if key.isprintable() and len(key) <= 40 else _excerpt(key)
    return name if path == WHOLE_FILE else f"{path}.{name}"


def _excerpt(data: Any) -> str:
    text = repr(data)
    return text if len(text) <= 40 else text[:37] + "..."
