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
from maskcheck.constraints.validator.patterns import Patterns
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_references import pointer_of
from maskcheck.oracle.json_schema import FALSE, Breach, Node, Place, Schema
from maskcheck.oracle.json_text import Undecided, is_number, plain_number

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


def _draft(root: Node) -> Any:
    named = root.get("$schema")
    known = {"$schema": named} if isinstance(named, str) else {}
    draft = jsonschema.validators.validator_for(known, default=_unnamed_draft(root))
    if draft is jsonschema.Draft3Validator:
        raise ValueError("draft 3 of JSON Schema cannot be judged")
    return draft


def _unnamed_draft(root: Node) -> Any:
    """For a schema without `$schema`. A list under `items` is a tuple as it was before 2020-12."""
    parts = json_schema.parts_with(root)
    has_old_tuple = any(isinstance(held, list) for held in json_schema.every(parts, "items"))
    if has_old_tuple and not json_schema.every(parts, "prefixItems"):
        return _with_dependencies(jsonschema.Draft201909Validator)
    return _with_dependencies(jsonschema.Draft202012Validator)


@functools.cache
def _with_dependencies(draft: Any) -> Any:
    """Whoever writes draft 7's `dependencies` and names no draft means it to hold."""
    extend: Any = jsonschema.validators.extend
    return extend(draft, {"dependencies": jsonschema.Draft7Validator.VALIDATORS["dependencies"]})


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


def check_against_metaschema(root: Node) -> None:
    """Raises ValueError if the schema's draft does not allow it."""
    draft = _draft(root)
    references = {pointer_of(node["$ref"]) for _, node in json_schema.nodes(root) if "$ref" in node}
    # The metaschema does not look under unknown keys, such as OpenAPI's "components".
    elsewhere = [one for one in references if not one.startswith(("#/$defs/", "#/definitions/"))]
    for pointer in sorted({"#", *elsewhere}):
        part = _with_plain_numbers(json_schema.resolve(root, pointer))
        errors = draft(draft.META_SCHEMA).iter_errors(part)
        if error := jsonschema.exceptions.best_match(errors):
            place = "/".join([pointer, *map(str, error.absolute_path)])
            raise ValueError(f"it is not a valid schema: at {place}, {error.message:.200}")


def _with_plain_numbers(value: Any) -> Any:
    """2.0 is an integer, which the package does not see in a Decimal."""
    if isinstance(value, dict):
        return {key: _with_plain_numbers(held) for key, held in value.items()}
    if isinstance(value, list):
        return list(map(_with_plain_numbers, value))
    return plain_number(value) if is_number(value) else value


class Validator:
    """Its methods raise `Undecided` for a value on which no verdict can be given."""

    def __init__(self, root: Node) -> None:
        self._draft = draft = _draft(root)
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
            for error in _causes(outer)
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
        if not first.context and all(_says_the_same(first, other) for other in errors):
            return set(map(self._place, errors))
        return set.intersection(*(self._cures(error) for error in errors))

    def _cures(self, error: ValidationError) -> set[Place]:
        """One branch of a union is enough to satisfy it."""
        return {self._place(error)}.union(*map(self._decisive, _by_branch(error)))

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


def _causes(error: ValidationError) -> list[ValidationError]:
    """Of a union with one branch of the value's type and tag, what that branch objects to.

    So a bound on an optional number is reported as that bound, and not as `anyOf`.
    """
    if "propertyNames" in list(error.relative_schema_path)[-2:-1]:
        error.validator = "propertyNames"
    near = [errors for errors in _by_branch(error) if not any(map(_is_another_type, errors))]
    if len(near) > 1:
        near = [errors for errors in near if not any(map(_is_another_tag, errors))]
    if len(near) != 1:
        return [error]
    return [cause for inner in near[0] for cause in _causes(inner)]


def _by_branch(error: ValidationError) -> list[list[ValidationError]]:
    branches: dict[Any, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    return list(branches.values())


def _says_the_same(one: ValidationError, other: ValidationError) -> bool:
    """A constraint may be stated twice, as a type is beside a `$ref` that has it too."""
    is_same_rule = (one.validator, one.validator_value) == (other.validator, other.validator_value)
    return is_same_rule and one.absolute_path == other.absolute_path


def _is_another_type(error: ValidationError) -> bool:
    return error.validator in ("type", FALSE) and not error.relative_path


def _is_another_tag(error: ValidationError) -> bool:
    """A union of objects tells its branches apart by a property with a constant value."""
    return error.validator in ("const", "enum") and len(error.relative_path) == 1
