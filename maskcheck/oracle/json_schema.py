"""The structure of a JSON schema: its parts, its references, and the keywords that it uses.

Whether a value satisfies a schema is for the `jsonschema` package to say, in the contract.
"""

import copy
import functools
import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from maskcheck.oracle.json_references import follow, pointer_of, step

Schema = Any
"""A dict, or True or False."""
Node = dict[str, Any]

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies")
_DEFINITIONS = ("$defs", "definitions")
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_FOR_MEMBERS = (
    *("items", "prefixItems", "additionalItems", "contains", "unevaluatedItems"),
    *("additionalProperties", "propertyNames", "unevaluatedProperties"),
)
TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
OF_TYPE = {
    "number": (*BOUNDS, "multipleOf"),
    "string": ("minLength", "maxLength", "pattern", "format"),
    "array": (
        *("items", "prefixItems", "additionalItems", "minItems", "maxItems", "uniqueItems"),
        *("contains", "minContains", "maxContains", "unevaluatedItems"),
    ),
    "object": (
        *("properties", "required", "additionalProperties", "patternProperties", "propertyNames"),
        *("minProperties", "maxProperties", "dependentRequired", "dependentSchemas"),
        *("dependencies", "unevaluatedProperties"),
    ),
}
"""The keywords that apply to values of one type only."""
KEYWORDS = ("type", "enum", "const", *itertools.chain(*OF_TYPE.values()), *_IN_PLACE, "$ref")
"""Those that constrain a value, the most basic first. Others, such as `title`, only describe."""
LENGTH_BESIDE_PATTERN, RECURSION = "length-beside-pattern", "recursion"
FREE_FORM = "free-form"
"""A part under which any value may stand, to any depth, such as `{}` or a bare object."""
LONG_LENGTH, _LONGEST_SHORT_LENGTH = "long-length", 10
FEATURES = (*KEYWORDS, LENGTH_BESIDE_PATTERN, RECURSION, FREE_FORM, LONG_LENGTH)

FALSE = "false"
"""Stands where a keyword would, for the schema `false`."""

_MOST_READINGS = 64
_CORE_KEYWORDS = {"type", "enum", "properties", "required", "additionalProperties", "items"}
_MOST_IN_THE_CORE = 20
"""Of parts, and of an enum's values. A target may set a limit on size."""


class Place(NamedTuple):
    """One keyword in one part of a schema."""

    keyword: str
    pointer: str

    def __str__(self) -> str:
        return f"{self.keyword} ({self.pointer})"


@dataclass(frozen=True)
class Breach:
    """One keyword that a value breaks."""

    keyword: str
    pointer: str
    """The part of the schema that has the keyword."""
    reason: str
    path: tuple[str | int, ...]
    """The keys and indices that lead to the part of the value."""
    is_in_a_union: bool = False
    """It is what the nearest branch of an `anyOf` or a `oneOf` objects to."""


def children(node: Node) -> Iterator[tuple[tuple[str | int, ...], Schema]]:
    """Each schema directly inside `node`, with the one or two keys that lead to it."""
    for keyword, held in node.items():
        if keyword in (*_BY_NAME, *_DEFINITIONS) and isinstance(held, dict):
            places: list[tuple[tuple[str | int, ...], Any]]
            places = [((keyword, name), child) for name, child in held.items()]
        elif keyword not in (*_IN_PLACE, *_FOR_MEMBERS):
            continue
        elif isinstance(held, list):
            places = [((keyword, index), child) for index, child in enumerate(held)]
        else:
            places = [((keyword,), held)]
        yield from ((keys, child) for keys, child in places if isinstance(child, dict | bool))


def resolve(root: Schema, reference: Any) -> Schema:
    """Raises ValueError unless `reference` names a schema inside `root`."""
    pointer = pointer_of(reference)
    if not isinstance(pointer, str) or not (pointer == "#" or pointer.startswith("#/")):
        raise ValueError(
            f"$ref {reference!r:.80} names no part, $anchor or $id of this schema; "
            "nothing is fetched, so put what it names into the schema"
        )
    found = follow(root, pointer)
    if not isinstance(found, dict | bool):
        raise ValueError(f"$ref {reference!r:.80} leads to no schema")
    return found


def nodes(root: Schema, start: Schema = None) -> Iterator[tuple[str, Node]]:
    """Each part that can apply to a value, once, with its pointer. Unused definitions cannot."""
    seen: set[int] = set()
    todo = [("#", root if start is None else start)]
    while todo:
        pointer, node = todo.pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        yield pointer, node
        if "$ref" in node:
            todo.append((pointer_of(node["$ref"]), resolve(root, node["$ref"])))
        for keys, child in reversed(list(children(node))):
            if keys[0] not in _DEFINITIONS:
                todo.append((functools.reduce(step, keys, pointer), child))


def refuse_loops(root: Schema) -> None:
    """Raises ValueError if a part applies itself to the same value, since that never ends."""
    cleared: set[int] = set()

    def visit(node: Schema, above: frozenset[int]) -> None:
        if not isinstance(node, dict) or id(node) in cleared:
            return
        if id(node) in above:
            raise ValueError("a $ref leads back to itself without passing a property or an item")
        same_value = (*_IN_PLACE, "dependentSchemas", "dependencies")
        parts = [child for keys, child in children(node) if keys[0] in same_value]
        if "$ref" in node:
            parts.append(resolve(root, node["$ref"]))
        for part in parts:
            visit(part, above | {id(node)})
        cleared.add(id(node))

    for _, node in nodes(root):
        visit(node, frozenset())


def _keywords_of(root: Schema, node: Node, feature: str) -> list[str]:
    """The keywords by which `node` has `feature`."""
    if feature == LENGTH_BESIDE_PATTERN:
        lengths: list[str] = [keyword for keyword in ("minLength", "maxLength") if keyword in node]
        return lengths if "pattern" in node or "format" in node else []
    if feature == RECURSION:
        inside = nodes(root, resolve(root, node["$ref"])) if "$ref" in node else ()
        return ["$ref"] if any(part is node for _, part in inside) else []
    if feature == LONG_LENGTH:
        return [w for w in ("minLength", "maxLength") if node.get(w, 0) > _LONGEST_SHORT_LENGTH]
    if feature == FREE_FORM:
        return ["type"] if _is_free_form(node) else []
    return [feature] if feature in node else []


def _is_free_form(node: Node) -> bool:
    if node.keys().isdisjoint(KEYWORDS) or any(child is True for _, child in children(node)):
        return True
    described = ("properties", "patternProperties", "additionalProperties", "items", "prefixItems")
    return node.get("type") in ("object", "array") and node.keys().isdisjoint(described)


def uses(root: Schema, features: Collection[str]) -> list[str]:
    """Those of `features` that the schema has."""
    parts = [node for _, node in nodes(root)]
    return [one for one in features if any(_keywords_of(root, node, one) for node in parts)]


def parts_with(root: Schema, *keywords: str) -> list[Node]:
    """The parts that have all of `keywords`."""
    return [node for _, node in nodes(root) if node.keys() >= set(keywords)]


def is_plain_core(root: Schema) -> bool:
    """Whether the schema is small, and has only what every engine for JSON Schema compiles."""
    parts = [node for _, node in nodes(root)]
    return len(parts) <= _MOST_IN_THE_CORE and all(map(_is_plain, parts))


def _is_plain(node: Node) -> bool:
    if node.keys() - _CORE_KEYWORDS - {"title", "description"}:
        return False
    kind, listed = node.get("type"), node.get("enum", [])
    if "enum" in node and not (kind == "string" and 0 < len(listed) <= _MOST_IN_THE_CORE):
        return False
    declared = node.get("properties", {})
    if not all(isinstance(word, str) and word.isidentifier() for word in (*listed, *declared)):
        return False
    if kind == "array":
        return isinstance(node.get("items", {}), dict)
    if kind == "object":
        has_plain_members = all(isinstance(part, dict) for part in declared.values())
        requires_declared = set(node.get("required", ())) <= declared.keys()
        has_no_others = node.get("additionalProperties", False) is False
        return has_plain_members and requires_declared and has_no_others
    return isinstance(kind, str) or not node


def places_of(root: Schema, feature: str) -> list[Place]:
    return [Place(feature, at) for at, node in nodes(root) if _keywords_of(root, node, feature)]


def without(root: Schema, features: Collection[str]) -> Schema:
    root = copy.deepcopy(root)
    for _, node in list(nodes(root)):
        for feature in features:
            for keyword in _keywords_of(root, node, feature):
                _take_out(node, keyword, feature)
    return root


def without_places(root: Schema, places: Collection[Place]) -> Schema:
    root = copy.deepcopy(root)
    # All are looked up first, since one may be inside another.
    for feature, node in [(feature, follow(root, pointer)) for feature, pointer in places]:
        _take_out(node, "$ref" if feature == RECURSION else feature, feature)
    return root


def _take_out(node: Node, keyword: str, feature: str) -> None:
    node.pop(keyword, None)
    if feature == FREE_FORM:
        node.clear()
    if feature in (
        RECURSION,
        FREE_FORM,
    ):  # Without a type it would allow any value, which takes recursion.
        node["type"] = "null"


def readings(root: Schema, parts: Sequence[Schema], most: int = _MOST_READINGS) -> list[list[Node]]:
    """The ways to satisfy all of `parts`: for each choice of branches, the parts that then hold."""

    def expand(chosen: list[Node], todo: list[Schema]) -> Iterator[list[Node]]:
        if not todo:
            yield chosen
            return
        node, *rest = todo
        if not isinstance(node, dict) or any(node is other for other in chosen):
            yield from expand(chosen, rest)
            return
        always = [resolve(root, node["$ref"])] if "$ref" in node else []
        choices = [[[branch] for branch in node[key]] for key in ("anyOf", "oneOf") if key in node]
        if "if" in node:
            choices.append([[node["if"], node.get("then", True)], [node.get("else", True)]])
        for branches in itertools.product(*choices):
            more = [*always, *node.get("allOf", ()), *itertools.chain(*branches)]
            yield from expand([*chosen, node], [*more, *rest])

    return list(itertools.islice(expand([], list(parts)), most))


def every(reading: Sequence[Node], keyword: str) -> list[Any]:
    return [node[keyword] for node in reading if keyword in node]


def listed_values(reading: Sequence[Node]) -> list[Any]:
    return [*every(reading, "const"), *itertools.chain(*every(reading, "enum"))]


def declared_types(reading: Sequence[Node]) -> list[str]:
    lists = [one if isinstance(one, list) else [one] for one in every(reading, "type")]
    return list(dict.fromkeys(itertools.chain(*lists)))


def implied_types(reading: Sequence[Node]) -> list[str]:
    return [name for name, words in OF_TYPE.items() if any(every(reading, w) for w in words)]


def declared_names(reading: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(itertools.chain(*every(reading, "properties"))))


def dependents(reading: Sequence[Node]) -> list[tuple[str, Any]]:
    """Each property that brings more with it: a list of further properties, or a schema."""
    keywords = ("dependentRequired", "dependentSchemas", "dependencies")
    return [pair for word in keywords for held in every(reading, word) for pair in held.items()]


def tuple_length(reading: Sequence[Node]) -> int:
    heads = [*every(reading, "prefixItems"), *every(reading, "items")]
    return max((len(head) for head in heads if isinstance(head, list)), default=0)


def for_item(reading: Sequence[Node], index: int) -> list[Schema]:
    """The schemas that an array's item is held to."""
    parts = []
    for node in reading:
        # Before draft 2020-12, a tuple was a list under `items`.
        is_old_tuple = isinstance(node.get("items"), list)
        head = node["items"] if is_old_tuple else node.get("prefixItems", [])
        tail = "additionalItems" if is_old_tuple else "items"
        parts += [head[index]] if index < len(head) else every([node], tail)
    return parts
