"""Finds the engines that a file configures, and refuses settings that would be misread."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from maskcheck.config.document import parse_json
from maskcheck.errors import CannotCheck
from maskcheck.oracle.determinism import BENCHMARK, COMBO, SECTION, section
from maskcheck.oracle.startup import INDUCTOR_DEFAULTS, MODES

Place = tuple[object, ...]
"""The keys that lead to a value."""

_CONFIG = "compilation_config"
_SWITCHES = ("enforce_eager", "full_determinism")
_ROLLOUTS: tuple[Place, ...] = (("actor_rollout_ref", "rollout"), ("rollout",))


@dataclass(frozen=True)
class Launch:
    """The settings of one engine."""

    place: Place
    """Where its compilation config is, or would be."""
    config: Mapping[str, Any] = field(default_factory=dict)
    switches: Mapping[str, bool] = field(default_factory=dict)
    """Those of `enforce_eager` and `full_determinism` that the file gives."""
    rejected: tuple[str, str] | None = None
    """Why the launcher fails before Inductor is reached, and the fix."""
    notes: tuple[str, ...] = ()


def dotted(place: Place) -> str:
    return ".".join(str(key) if str(key).isprintable() else repr(key) for key in place)


def find(document: Any) -> list[Launch]:
    tables = dict(_tables(document))
    for place, table in tables.items():
        _check_spelling(table, place, (_CONFIG, SECTION, "engine_kwargs", *_SWITCHES))
    rollouts = [
        place
        for place, table in tables.items()
        if place in _ROLLOUTS
        or _CONFIG in tables.get((*place, "engine_kwargs", "vllm"), ())
        or (place == () and "engine_kwargs" in table)
    ]
    if rollouts:
        found = [_verl(tables, place) for place in rollouts]
    elif isinstance(document, dict) and _CONFIG in document:
        found = [_launch(document[_CONFIG], (_CONFIG,), _switches(document, ()))]
    else:
        found = [_launch(document, (), _switches(tables.get((), {}), ()))]
    _check_placement(tables, found)
    names = [tables.get(place, {}).get("name") for place in rollouts] or [None]
    # Hydra writes ??? for a value that the command line must supply.
    ours = [each for each, name in zip(found, names, strict=True) if name in (None, "???", "vllm")]
    if not ours:
        where = dotted((*rollouts[0], "name"))
        raise CannotCheck(f"{where} is {reprlib.repr(names[0])}, and only vllm is known")
    return ours


def _tables(document: Any) -> Iterator[tuple[Place, dict[Any, Any]]]:
    pending: list[tuple[Place, Any]] = [((), document)]
    for place, value in pending:
        if isinstance(value, dict):
            yield place, value
            pending.extend(((*place, key), item) for key, item in value.items())


def _verl(tables: Mapping[Place, dict[Any, Any]], rollout: Place) -> Launch:
    engine = (*rollout, "engine_kwargs", "vllm")
    for place in (engine[:-1], engine):
        _require_table(tables.get(place[:-1], {}).get(place[-1]), place)
    _check_spelling(tables.get(engine[:-1], {}), engine[:-1], ("vllm",))
    arguments = tables.get(engine, {})
    # verl passes engine_kwargs last, so an enforce_eager there wins.
    switches = _switches(tables[rollout], rollout) | _switches(arguments, engine)
    given, place = arguments.get(_CONFIG), (*engine, _CONFIG)
    parsed = _parse(given or {}, place)
    if isinstance(parsed, int | None):
        fix = f'write {{"mode": {parsed}}}' if type(parsed) is int else "remove the key"
        reason = f"verl's server fails on a {_CONFIG} of {reprlib.repr(given)}: it needs a mapping"
        return Launch(place, switches=switches, rejected=(reason, f"{fix} instead"))
    launch = _launch(parsed, place, switches)
    if given == 0:
        note = 'verl reads 0 as "nothing set". To turn compilation off, write {"mode": 0}.'
        return replace(launch, notes=(note,))
    if arguments.get("optimization_level") == 0 and launch.config.get("mode") is None:
        note = "optimization_level 0 sets mode to 0."
        return replace(launch, config={**launch.config, "mode": 0}, notes=(note,))
    return launch


def _parse(value: Any, place: Place) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return parse_json(value)
    except CannotCheck as error:
        what = dotted(place) or "the file"
        raise CannotCheck(
            f"{what} should be a mapping or a JSON string, but is {reprlib.repr(value)} ({error})"
        ) from None


def _launch(value: Any, place: Place, switches: Mapping[str, bool]) -> Launch:
    config = _parse(value, place)
    if type(config) is int:
        config = {"mode": config}
    _require_table(config, place)
    config = config or {}
    _check_spelling(config, place, (SECTION,))
    _require_table(config.get(SECTION), (*place, SECTION))
    for key in config.keys() & INDUCTOR_DEFAULTS.keys():
        raise CannotCheck(f"{dotted((*place, key))} belongs under {SECTION}")
    if "level" in config:
        raise CannotCheck(f"{dotted((*place, 'level'))}: vLLM now calls this key 'mode'")
    mode = config.get("mode")
    if not (mode is None or _is_level(mode) or (isinstance(mode, str) and mode.upper() in MODES)):
        raise _should_be((*place, "mode"), f"0 to 3 or one of {', '.join(MODES)}", mode)
    if not isinstance(config.get("backend", ""), str):
        raise _should_be((*place, "backend"), "a name such as inductor", config["backend"])
    _check_options(section(config), (*place, SECTION))
    return Launch(place, config, switches)


def _check_options(options: Mapping[str, Any], place: Place) -> None:
    _check_spelling(options, place, (COMBO, BENCHMARK, "deterministic"))
    for name, default in INDUCTOR_DEFAULTS.items():
        group, dot, _ = name.partition(".")
        if dot and group in options:
            where = dotted((*place, group))
            raise CannotCheck(f"{where}: Inductor takes flat keys with dots, such as {name!r}")
        value = options.get(name)
        if isinstance(default, bool):
            _check_flag(value, (*place, name))
        elif not (isinstance(value, bool | None) or _is_level(value)):
            raise _should_be((*place, name), "0, 1, 2 or 3", value)


def _switches(table: Mapping[Any, Any], place: Place) -> dict[str, bool]:
    for name in _SWITCHES:
        _check_flag(table.get(name), (*place, name))
    return {name: bool(table[name]) for name in _SWITCHES if name in table}


def _is_level(value: Any) -> bool:
    return type(value) is int and 0 <= value <= 3


def _check_flag(value: Any, place: Place) -> None:
    if value is None or (isinstance(value, int) and value in (0, 1)):
        return
    advice = ""
    if isinstance(value, str) and "${" in value:
        advice = "; have Hydra resolve the file first, with --cfg job --resolve"
    elif isinstance(value, str) and value:
        advice = "; that is a string, which Python takes as true"
    raise _should_be(place, "true or false, without quotes", value, advice)


def _require_table(value: Any, place: Place) -> None:
    if not isinstance(value, dict | None):
        raise _should_be(place, "a mapping", value)


def _should_be(place: Place, kind: str, value: Any, advice: str = "") -> CannotCheck:
    what = dotted(place) or "the file"
    return CannotCheck(f"{what} should be {kind}, not {reprlib.repr(value)}{advice}")


def _check_spelling(table: Mapping[Any, Any], place: Place, names: Iterable[str]) -> None:
    """A near miss of a key that decides the verdict would pass for an unrelated option."""
    for name in names:
        for key in table:
            if isinstance(key, str) and key != name and abs(len(key) - len(name)) <= 2:
                plain = key.strip().lower().replace("-", "_")
                if difflib.get_close_matches(plain, [name], cutoff=0.87):
                    raise CannotCheck(f"unknown key {dotted((*place, key))}; is it {name!r}?")


def _check_placement(tables: Mapping[Place, dict[Any, Any]], found: list[Launch]) -> None:
    """A setting that was not read, because of a slip in indentation, must not pass unseen."""
    configs = {launch.place for launch in found}
    sections = {(*place, SECTION) for place in configs}
    homes = {
        _CONFIG: ({place[:-1] for place in configs if place}, "engine_kwargs.vllm"),
        SECTION: (configs, f"engine_kwargs.vllm.{_CONFIG}"),
        COMBO: (sections, SECTION),
        BENCHMARK: (sections, SECTION),
    }
    for place, table in tables.items():
        for key, (read_in, parent) in homes.items():
            if key in table and place not in read_in:
                raise CannotCheck(f"{dotted((*place, key))} belongs under {parent}")
