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

from maskcheck.contracts.json_schema.patterns import Patterns
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Breach, Node, Schema
from maskcheck.oracle.json_text import Undecided, is_number

_MOST_REFERENCES = 2000
"""For one value. Definitions that each name the next one twice would otherwise take for ever."""


def _is_integer(checker: Any, value: Any) -> bool:
    return is_number(value) and value == int(value)


def _draft(root: Node) -> Any:
    named = root.get("$schema")
    known = {"$schema": named} if isinstance(named, str) else {}
    draft = jsonschema.validators.validator_for(known, default=jsonschema.Draft202012Validator)
    if draft is jsonschema.Draft3Validator:
        raise ValueError("draft 3 of JSON Schema cannot be judged")
    return draft


@functools.cache
def _exact(draft: Any) -> Any:
    """The draft's validator, which refers to the `Validator` that is running."""
    extend: Any = jsonschema.validators.extend
    keywords = {
        "multipleOf": _multiple_of,
        "$ref": lambda *arguments: _running[-1].reference(*arguments),
        "pattern": lambda *arguments: _running[-1].pattern(*arguments),
        "patternProperties": lambda *arguments: _running[-1].pattern_properties(*arguments),
        "additionalProperties": lambda *arguments: _running[-1].additional(*arguments),
    }
    return extend(draft, keywords, type_checker=draft.TYPE_CHECKER.redefine("integer", _is_integer))


# Making a validator class takes longer than a case, so one class serves every schema.
_running: list["Validator"] = []


def _multiple_of(_: Any, step: int | Decimal, value: Any, node: Node) -> Iterator[ValidationError]:
    if is_number(value) and Fraction(value) % Fraction(step):
        yield ValidationError(f"{value} is not a multiple of {step}")


def check_against_metaschema(root: Node) -> None:
    """Raises ValueError if the schema's draft does not allow it."""
    draft = _draft(root)
    references = {node["$ref"] for _, node in json_schema.nodes(root) if "$ref" in node}
    # The metaschema does not look under unknown keys, such as OpenAPI's "components".
    elsewhere = [one for one in references if not one.startswith(("#/$defs/", "#/definitions/"))]
    for pointer in sorted({"#", *elsewhere}):
        errors = draft(draft.META_SCHEMA).iter_errors(json_schema.resolve(root, pointer))
        if error := jsonschema.exceptions.best_match(errors):
            place = "/".join([pointer, *map(str, error.absolute_path)])
            raise ValueError(f"it is not a valid schema: at {place}, {error.message:.200}")


class Validator:
    """Its methods raise `Undecided` for a value on which no verdict can be given."""

    def __init__(self, root: Node) -> None:
        draft = _draft(root)
        self.root = copy.deepcopy(root)
        self._pointers = {id(node): pointer for pointer, node in json_schema.nodes(self.root)}
        parts = [node for _, node in json_schema.nodes(self.root)]
        for node in parts:
            # On meeting this, the package would change back to its own validator.
            node.pop("$schema", None)
        keyed = [key for keys in json_schema.every(parts, "patternProperties") for key in keys]
        if keyed and json_schema.every(parts, "unevaluatedProperties"):
            # The package would run those patterns itself, with no time limit.
            raise ValueError("patternProperties with unevaluatedProperties cannot be judged")
        self.patterns = Patterns([*json_schema.every(parts, "pattern"), *keyed])
        self._references = 0
        # An empty registry fetches nothing.
        self._package = _exact(draft)(self.root, registry=referencing.Registry())

    def breaches(self, value: Any) -> list[Breach]:
        return [
            Breach(
                str(error.validator or "false"),
                self._pointers.get(id(error.schema), "#"),
                f"{error.json_path}: {error.message}" if error.absolute_path else error.message,
                tuple(error.absolute_path),
            )
            for outer in self._errors(value, self.root)
            for error in _causes(outer)
        ]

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
        yield from package.descend(value, json_schema.resolve(self.root, pointer))

    def pattern(self, package: Any, pattern: str, value: Any, node: Node) -> Iterator[Any]:
        if isinstance(value, str) and not self.patterns.match(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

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
    branches: dict[Any, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    near = [
        errors
        for errors in branches.values()
        if not any(inner.validator == "type" and not inner.relative_path for inner in errors)
    ]
    if len(near) > 1:
        near = [errors for errors in near if not any(map(_is_another_tag, errors))]
    if len(near) != 1:
        return [error]
    return [cause for inner in near[0] for cause in _causes(inner)]


def _is_another_tag(error: ValidationError) -> bool:
    """A union of objects tells its branches apart by a property with a constant value."""
    return error.validator in ("const", "enum") and len(error.relative_path) == 1
