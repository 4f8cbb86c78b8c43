"""Where a `$ref` leads inside its own document: by a pointer, an `$anchor` or an `$id`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

_DATA = ("const", "enum", "default", "examples", "example")
"""What these hold is a value, even if it looks like a schema."""
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_NO_ADDRESS = "file:///schema"
"""The base of a document without an `$id`. Relative addresses need one, and it is never opened."""


class Reference(str):
    """A `$ref` as the user wrote it, which knows the pointer from the root to what it names."""

    pointer: str


def pointer_of(reference: Any) -> Any:
    return reference.pointer if isinstance(reference, Reference) else reference


def step(pointer: str, key: str | int) -> str:
    """The pointer to what is under `key`."""
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1').replace('%', '%25')}"


def follow(root: Any, pointer: str) -> Any:
    """None if there is nothing there."""
    found = root
    for key in unquote(pointer).split("/")[1:]:
        try:
            name = key.replace("~1", "/").replace("~0", "~")
            found = found[int(key)] if isinstance(found, list) else found[name]
        except (LookupError, TypeError, ValueError):
            return None
    return found


def link(root: dict[str, Any]) -> None:
    """Makes a `Reference` of each `$ref` that names something in the document."""
    dialect = str(root.get("$schema"))
    # Draft 4 has `id`, and whoever writes that and names no draft means it too.
    id_keys = ("id",) if "draft-04" in dialect else ("$id",) if "$schema" in root else ("$id", "id")
    ignores_siblings = "draft-0" in dialect
    pointers = {(_NO_ADDRESS, ""): "#"}
    referring: list[tuple[dict[str, Any], str]] = []

    def visit(node: dict[str, Any], pointer: str, base: str) -> None:
        is_read = node is root or not (ignores_siblings and "$ref" in node)
        for name in (node[key] for key in id_keys if is_read and isinstance(node.get(key), str)):
            base, anchor = _absolute(base, name)
            pointers.setdefault((base, anchor), pointer)
            pointers.setdefault((base, ""), pointer)
        for key in ("$anchor", "$dynamicAnchor"):
            if isinstance(node.get(key), str):
                pointers.setdefault((base, node[key]), pointer)
        if isinstance(node.get("$ref"), str):
            referring.append((node, base))
        for inner, child in _objects_in(node, pointer):
            visit(child, inner, base)

    visit(root, "#", _NO_ADDRESS)
    for node, base in referring:
        address, fragment = _absolute(base, node["$ref"])
        if fragment.startswith("/") and (address, "") in pointers:
            target = pointers[address, ""] + fragment
        else:
            target = pointers.get((address, fragment), "")
        # Many schemas give each part an `$id` as a label, and still point from the root. Such a
        # pointer leads nowhere from its own part, and is left as it is.
        if target and target != node["$ref"] and follow(root, target) is not None:
            node["$ref"] = Reference(node["$ref"])
            node["$ref"].pointer = target


def _absolute(base: str, reference: str) -> tuple[str, str]:
    """An address and a fragment."""
    address, _, fragment = reference.partition("#")
    try:
        return urldefrag(urljoin(base, address)).url if address else base, fragment
    except ValueError:  # It is no URL, but may still be repeated exactly.
        return address, fragment


def _objects_in(node: dict[str, Any], pointer: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Those under unknown keys too, such as OpenAPI's `components`."""
    for key, held in node.items():
        members: list[tuple[str, Any]] = []
        if key in _BY_NAME and isinstance(held, dict):
            members = [(step(step(pointer, key), name), one) for name, one in held.items()]
        elif isinstance(held, list) and key not in _DATA:
            members = [(step(step(pointer, key), index), one) for index, one in enumerate(held)]
        elif isinstance(held, dict) and key not in _DATA:
            members = [(step(pointer, key), held)]
        yield from ((inner, one) for inner, one in members if isinstance(one, dict))
