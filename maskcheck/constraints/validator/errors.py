"""Reads the errors of the `jsonschema` package for their causes."""

from typing import Any

from jsonschema import ValidationError

from maskcheck.oracle.json_schema import FALSE


def causes(error: ValidationError) -> list[ValidationError]:
    """Of a union with one branch of the value's type and tag, what that branch objects to.

    So a bound on an optional number is reported as that bound, and not as `anyOf`.
    """
    if "propertyNames" in list(error.relative_schema_path)[-2:-1]:
        error.validator = "propertyNames"
    near = [errors for errors in by_branch(error) if not any(map(_is_another_type, errors))]
    if len(near) > 1:
        near = [errors for errors in near if not any(map(_is_another_tag, errors))]
    if len(near) != 1:
        return [error]
    return [cause for inner in near[0] for cause in causes(inner)]


def by_branch(error: ValidationError) -> list[list[ValidationError]]:
    branches: dict[Any, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    return list(branches.values())


def says_the_same(one: ValidationError, other: ValidationError) -> bool:
    """A constraint may be stated twice, as a type is beside a `$ref` that has it too."""
    is_same_rule = (one.validator, one.validator_value) == (other.validator, other.validator_value)
    return is_same_rule and one.absolute_path == other.absolute_path


def _is_another_type(error: ValidationError) -> bool:
    return error.validator in ("type", FALSE) and not error.relative_path


def _is_another_tag(error: ValidationError) -> bool:
    """A union of objects tells its branches apart by a property with a constant value."""
    return error.validator in ("const", "enum") and len(error.relative_path) == 1
