"""The `jsonschema` package, with exact decimals, and with bounds on its time."""

import copy
import functools
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import jsonschema
import referencing
from jsonschema import ValidationError

from maskcheck.constraints import formats
from maskcheck.constraints.validator.drafts import draft_of
from maskcheck.constraints.validator.errors import by_branch, causes, says_the_same
from maskcheck.constraints.validator.patterns import Patterns
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_references import pointer_of
from maskcheck.oracle.json_schema import FALSE, Breach, Node, Place, Schema
from maskcheck.oracle.json_text import Undecided, is_number

_MOST_REFERENCES = 2000
"""For one value. Definitions that each name the next one twice would otherwise take for ever."""
_TAKE_FALSE = (
    *("additionalProperties", "unevaluatedProperties"),
    *("items", "additionalItems", "unevaluatedItems"),
)
"""Under these, the package reports `false` as a breach of the keyword itself."""
_UNEVALUATED = {"unevaluatedItems", "unevaluatedProperties"}
_BRANCHING = ("$ref", "allOf", "anyOf", "oneOf", "if", "then", "else")
_READ_BY_ANOTHER = {
    "then": "if",
    "else": "if",
    "minContains": "contains",
    "maxContains": "contains",
}
_BEFORE_2019 = (jsonschema.Draft4Validator, jsonschema.Draft6Validator, jsonschema.Draft7Validator)
_NOTHING = object()


def _is_integer(checker: Any, value: Any) -> bool:
    return is_number(value) and value == int(value)


@functools.cache
def _exact(draft: Any) -> Any:
    """The draft's validator, which refers to the `Validator` that is running."""
    extend: Any = jsonschema.validators.extend
    keywords = {
        "multipleOf": _multiple_of,
        FALSE: _false,
        "$ref": lambda *arguments: _running[-1].reference(*arguments),
        "pattern": lambda *arguments: _running[-1].pattern(*arguments),
        "format": lambda *arguments: _running[-1].format(*arguments),
        "patternProperties": lambda *arguments: _running[-1].pattern_properties(*arguments),
        "additionalProperties": lambda *arguments: _running[-1].additional(*arguments),
    }
    return extend(draft, keywords, type_checker=draft.TYPE_CHECKER.redefine("integer", _is_integer))


# Making a validator class takes longer than a case, so one class serves every schema.
_running: list["Validator"] = []


def _multiple_of(_: Any, step: int | Decimal, value: Any, node: Node) -> Iterator[ValidationError]:
    if is_number(value) and Fraction(value) % Fraction(step):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _false(_: Any, marker: Any, value: Any, node: Node) -> Iterator[ValidationError]:
    if marker is _NOTHING:
        yield ValidationError(f"False schema does not allow {value!r}")


def _give_false_a_place(root: Node) -> None:
    """Makes each `false` a part of its own. The package's error for one has no path."""
    for node in json_schema.parts_with(root):
        for keys, child in list(json_schema.children(node)):
            if child is False and not (len(keys) == 1 and keys[0] in _TAKE_FALSE):
                holder: Any = node if len(keys) == 1 else node[str(keys[0])]
                holder[keys[-1]] = {FALSE: _NOTHING}


class Validator:
    """Its methods raise `Undecided` for a value on which no verdict can be given."""

    def __init__(self, root: Node) -> None:
        self._draft = draft = draft_of(root)
        self.root = copy.deepcopy(root)
        _give_false_a_place(self.root)
        self._own: dict[int, Node] = {}
        self._pointers = {id(node): pointer for pointer, node in json_schema.nodes(self.root)}
        parts = [node for _, node in json_schema.nodes(self.root)]
        for node in parts:
            # On meeting this, the package would change back to its own validator.
            node.pop("$schema", None)
            # It follows references itself for what is unevaluated, so all start from the root.
            node.pop("$id", None)
            node.pop("id", None)
            if "$ref" in node:
                node["$ref"] = pointer_of(node["$ref"])
        keyed = [key for keys in json_schema.every(parts, "patternProperties") for key in keys]
        if keyed and json_schema.every(parts, "unevaluatedProperties"):
            # The package would run those patterns itself, with no time limit.
            raise ValueError("patternProperties with unevaluatedProperties cannot be judged")
        self.patterns = Patterns([*json_schema.every(parts, "pattern"), *keyed])
        self._references = 0
        self._asserts_formats = False
        # An empty registry fetches nothing.
        self._package = _exact(draft)(self.root, registry=referencing.Registry())

    def breaches(self, value: Any) -> list[Breach]:
        return self.examine(value)[0]

    def examine(self, value: Any) -> tuple[list[Breach], set[Place]]:
        """What the value breaks, and each place that alone keeps it from being valid."""
        errors = self._errors(value, self.root)
        decisive = self._decisive(errors)
        breaches = [
            Breach(
                *self._place(error),
                f"{error.json_path}: {error.message}" if error.absolute_path else error.message,
                tuple(error.absolute_path),
                is_in_a_union=error is not outer,
            )
            for outer in errors
            for error in causes(outer)
        ]
        return breaches, decisive

    def broken_formats(self, value: Any) -> set[Place]:
        """For a valid value: where it has a string that is known not to be in its format."""
        self._asserts_formats = True
        try:
            breaches, decisive = self.examine(value)
        finally:
            self._asserts_formats = False
        places = decisive | {Place(breach.keyword, breach.pointer) for breach in breaches}
        return {place for place in places if place.keyword == "format"}

    def broken_in(self, value: Any, reading: Sequence[Node]) -> set[Place]:
        """The places that the value breaks in these parts, whatever other branches allow."""
        errors = (error for node in reading for error in self._errors(value, self.own(node)))
        return set(map(self._place, errors))

    def in_force(self, node: Node) -> list[str]:
        """The part's keywords that mean something in this draft."""
        is_old = self._draft in _BEFORE_2019
        if is_old and "$ref" in node:
            return ["$ref"]

        def is_read(keyword: str) -> bool:
            reader = _READ_BY_ANOTHER.get(keyword, keyword)
            is_too_new = is_old and keyword in ("minContains", "maxContains")
            return reader in self._draft.VALIDATORS and reader in node and not is_too_new

        marked = [FALSE] if node.get(FALSE) is _NOTHING else []
        return [word for word in node if word in json_schema.KEYWORDS and is_read(word)] + marked

    def unread(self) -> list[Place]:
        """The keywords that this draft passes over, such as those beside `$ref` in draft 7."""
        return [
            Place(keyword, pointer)
            for pointer, node in json_schema.nodes(self.root)
            for keyword in node
            if keyword in json_schema.KEYWORDS
            and keyword not in (*self.in_force(node), *self.own(node))
        ]

    def of_other_drafts(self, node: Node) -> list[str]:
        """The part's keywords that this draft does not have."""
        known = set(self._draft.VALIDATORS)
        if self._draft is jsonschema.Draft4Validator:
            known |= set(json_schema.BOUNDS)
        if "if" in known:
            known |= {"then", "else"}
        if self._draft not in _BEFORE_2019:
            known |= {"minContains", "maxContains"}
        return [word for word in node if word in json_schema.KEYWORDS and word not in known]

    def own(self, node: Node) -> Node:
        """The part with only its keywords in force, and without its branches and reference."""
        if id(node) not in self._own:
            # What is unevaluated depends on the branches, so there they have to stay.
            dropped = () if node.keys() & _UNEVALUATED else _BRANCHING
            kept = {word: node[word] for word in self.in_force(node) if word not in dropped}
            # In draft 4, the exclusive bounds are flags that the other two read.
            if self._draft is jsonschema.Draft4Validator and "$ref" not in node:
                kept |= {word: node[word] for word in json_schema.BOUNDS if word in node}
            self._own[id(node)] = kept
            self._pointers[id(kept)] = self.pointer(node)
        return self._own[id(node)]

    def holds(self, node: Node) -> bool:
        return id(node) in self._pointers

    def pointer(self, node: Schema) -> str:
        return self._pointers.get(id(node), "#")

    def _place(self, error: ValidationError) -> Place:
        return Place(str(error.validator or FALSE), self.pointer(error.schema))

    def _decisive(self, errors: Sequence[ValidationError]) -> set[Place]:
        """The places of which any one, taken out, would leave none of `errors`."""
        if not errors:
            return set()
        # A member that breaks its own schema is unevaluated too, which is no second cause.
        errors = [error for error in errors if error.validator not in _UNEVALUATED] or errors
        first = errors[0]
        if not first.context and all(says_the_same(first, other) for other in errors):
            return set(map(self._place, errors))
        return set.intersection(*(self._cures(error) for error in errors))

    def _cures(self, error: ValidationError) -> set[Place]:
        """One branch of a union is enough to satisfy it."""
        return {self._place(error)}.union(*map(self._decisive, by_branch(error)))

    def satisfies(self, value: Any, parts: Sequence[Schema]) -> bool:
        return not any(self._errors(value, part) for part in parts)

    def for_property(self, reading: Sequence[Node], name: str) -> list[Schema]:
        """The schemas that an object's property is held to."""
        parts = []
        for node in reading:
            parts += self._declared(node, name) or json_schema.every([node], "additionalProperties")
        return parts

    def _declared(self, node: Node, name: str) -> list[Schema]:
        by_pattern = node.get("patternProperties", {}).items()
        matching = [part for pattern, part in by_pattern if self.patterns.match(pattern, name)]
        return json_schema.every([node.get("properties", {})], name) + matching

    def _errors(self, value: Any, part: Schema) -> list[ValidationError]:
        self._references = 0
        _running.append(self)
        try:
            return list(self._package.descend(value, part))
        except RecursionError:
            raise Undecided("it is nested too deeply") from None
        finally:
            _running.pop()

    def reference(self, package: Any, pointer: str, value: Any, node: Node) -> Iterator[Any]:
        self._references += 1
        if self._references > _MOST_REFERENCES:
            raise Undecided("it takes too many references")
        named = json_schema.resolve(self.root, pointer)
        yield from package.descend(value, {FALSE: _NOTHING} if named is False else named)

    def pattern(self, package: Any, pattern: str, value: Any, node: Node) -> Iterator[Any]:
        if isinstance(value, str) and not self.patterns.match(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def format(self, package: Any, name: str, value: Any, node: Node) -> Iterator[Any]:
        if self._asserts_formats and value in formats.misfits(name):
            yield ValidationError(f"{value!r} is not a {name}")

    def pattern_properties(self, package: Any, parts: Node, value: Any, _: Node) -> Iterator[Any]:
        for name in value if isinstance(value, dict) else ():
            for part in self._declared({"patternProperties": parts}, name):
                yield from package.descend(value[name], part, path=name)

    def additional(self, package: Any, part: Schema, value: Any, node: Node) -> Iterator[Any]:
        for name in value if isinstance(value, dict) else ():
            if self._declared(node, name):
                continue
            if part is False:
                yield ValidationError(f"the property {name!r} is not allowed")
            else:
                yield from package.descend(value[name], part, path=name)
