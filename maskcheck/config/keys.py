"""Places in a config, and the refusal of keys and values that would be misread."""

import difflib
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from maskcheck.config import unknown
from maskcheck.errors import CannotCheck
from maskcheck.oracle.determinism import BENCHMARK, COMBO, SECTION

Place = tuple[object, ...]
"""The keys that lead to a value."""

CONFIG = "compilation_config"
EAGER = "enforce_eager"
DETERMINISM = "full_determinism"
LEVEL = "optimization_level"
DEVICE = "trainer.device"
ARGUMENTS = "engine_kwargs"
DECISIVE = (CONFIG, SECTION, ARGUMENTS, EAGER, DETERMINISM, LEVEL)


def dotted(place: Place) -> str:
    return ".".join(str(key) if str(key).isprintable() else repr(key) for key in place)


def tables(document: Any) -> Iterator[tuple[Place, dict[Any, Any]]]:
    """Every mapping of a document, with its place."""
    pending: list[tuple[Place, Any]] = [((), document)]
    for place, value in pending:
        if isinstance(value, dict):
            yield place, value
            pending.extend(((*place, key), item) for key, item in value.items())
        elif isinstance(value, list):
            pending.extend(((*place, index), item) for index, item in enumerate(value))


def table_at(document: Any, place: Place) -> dict[Any, Any]:
    """The mapping at a place. A missing or null one is empty."""
    value = document
    for depth, key in enumerate(place):
        value = as_table(value, place[:depth]).get(key)
    return as_table(value, place)


def as_table(value: Any, place: Place) -> dict[Any, Any]:
    if not isinstance(value, dict | None):
        raise should_be(place, "a mapping", value)
    return value or {}


def flag(value: Any, place: Place) -> bool:
    if value is None or (isinstance(value, int) and value in (0, 1)):
        return bool(value)
    is_text = isinstance(value, str) and value not in ("", "???")
    advice = "; that is a string, which Python takes as true" if is_text else ""
    raise should_be(place, "true or false, without quotes", value, advice)


def switch(value: Any, place: Place) -> bool | str:
    """A flag, or unknown text that stands for one."""
    # An interpolation that fails stops the launch, whichever value it was meant to have.
    if isinstance(value, str) and unknown.cause(value) and "${" not in value:
        return value
    return flag(value, place)


def should_be(place: Place, kind: str, value: Any, advice: str = "") -> CannotCheck:
    what = dotted(place) or "the file"
    if cause := unknown.cause(value):
        return CannotCheck(f"{what} depends on {cause}")
    return CannotCheck(f"{what} should be {kind}, not {reprlib.repr(value)}{advice}")


def near_miss(key: object, names: Iterable[str]) -> str | None:
    """The name that a key was probably meant to be."""
    if not isinstance(key, str) or key in names:
        return None
    alike = [name for name in names if abs(len(key) - len(name)) <= 2]
    plain = key.strip().lower().replace("-", "_")
    return next(iter(difflib.get_close_matches(plain, alike, cutoff=0.87)), None)


def check_spelling(table: Mapping[Any, Any], place: Place, names: Collection[str]) -> None:
    """A near miss of a key that decides the verdict would pass for an unrelated option."""
    for key in table:
        if name := near_miss(key, names):
            raise CannotCheck(f"unknown key {dotted((*place, key))}; is it {name!r}?")


def check_plain_keys(table: Mapping[Any, Any], place: Place) -> None:
    """Refuses a key that holds a path, or a whole line that lacks the space after its colon."""
    for key in table:
        steps = str(key).replace("-", "_").replace("=", ".").replace(":", ".").split(".")
        if len(steps) > 1 and {step.strip("+~ ") for step in steps} & {*DECISIVE, COMBO}:
            raise CannotCheck(
                f"{dotted((*place, key))} is one key, and its dots are not expanded. Nest the "
                "keys, or give a list of Hydra overrides such as `- a.b=true`"
            )


def check_placement(document: Any, configs: Collection[Place]) -> None:
    """A setting that was not read, because of a slip in indentation, must not pass unseen."""
    sections = {(*place, SECTION) for place in configs}
    homes = {
        CONFIG: ({place[:-1] for place in configs if place}, "engine_kwargs.vllm"),
        SECTION: (configs, f"engine_kwargs.vllm.{CONFIG}"),
        COMBO: (sections, SECTION),
        BENCHMARK: (sections, SECTION),
    }
    for place, table in tables(document):
        for key, (read_in, parent) in homes.items():
            if key in table and place not in read_in:
                raise CannotCheck(f"{dotted((*place, key))} belongs under {parent}")
