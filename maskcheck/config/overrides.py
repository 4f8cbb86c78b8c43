"""A verl launch: an entry point or a config, with Hydra's flags and overrides."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck.config import document, environment, interpolation, keys, unknown, verl
from maskcheck.config.folders import STOCK_MODULE, Folders, hydra_main
from maskcheck.config.keys import ARGUMENTS, CONFIG, DETERMINISM, EAGER
from maskcheck.errors import CannotCheck

OVERRIDE = re.compile(r"(\+{0,2}[A-Za-z_][\w.@/-]*=|~[A-Za-z_][\w.@/-]*(=|$))")
"""The start of a Hydra override."""

_STOCK_NAMES = ("ppo_trainer", "ppo_megatron_trainer")
_GET_VERL = "install verl, or name its config folder with --verl-config"
_FLAGS = {"-cp": "--config-path", "-cn": "--config-name", "-cd": "--config-dir"}
_PRINTING_FLAGS = ("--cfg", "-c", "--package", "-p")
_READ_PLACES = (verl.ROLLOUT, verl.REWARD[:-1], verl.OLD_REWARD[:-1], verl.TEACHERS[:-1])


@dataclass(frozen=True)
class Composed:
    tree: dict[Any, Any]
    note: str
    """What it was composed from."""
    is_whole: bool = True
    """It holds the defaults, and not only what the user wrote."""


def of_command(
    entry_point: str, words: Sequence[str], folders: Folders, variables: Mapping[str, str]
) -> Composed:
    flags, overrides = _split(words)
    stock = folders.verl_config()
    is_stock = entry_point == STOCK_MODULE or entry_point.endswith("verl/trainer/main_ppo.py")
    source = None if is_stock else folders.source_of(entry_point)
    declared = hydra_main(source) if source else {}
    path = flags.get("--config-path", declared.get("config_path"))
    name = flags.get("--config-name", declared.get("config_name", is_stock and _STOCK_NAMES[0]))
    if is_stock and os.path.normpath(path or "config") == "config":
        home = stock
    elif path and os.path.isabs(path):
        home = Path(path)
    elif path and (beside := source or (is_stock and stock)):
        home = beside.parent / path
    else:
        raise CannotCheck(
            f"the config of {unknown.shown(entry_point)} is not found. Run this where the launch "
            "runs, or give the output of the launch with --cfg job --resolve"
        )
    extra = [folders.working / flags["--config-dir"]] if "--config-dir" in flags else []
    name = str(name).removesuffix(".yaml")
    if home is None and name in _STOCK_NAMES and not extra:
        return _without_verl({}, overrides, variables)
    places = [folder for folder in (home, *extra) if folder]
    file = next(filter(os.path.isfile, (folder / f"{name}.yaml" for folder in places)), None)
    if file is None:
        where = " or ".join(map(str, places)) or f"verl's own folder; {_GET_VERL}"
        raise CannotCheck(f"there is no {name}.yaml in {where}")
    primary = keys.as_table(document.read(file), (str(file),))
    if stock is None and _extends_stock(primary, places):
        return _without_verl(primary, overrides, variables)
    try:
        tree = _compose(name, _search(primary, overrides, places, folders), overrides, variables)
    except CannotCheck as error:
        raise CannotCheck(f"{error} (with {file})") from None
    return Composed(tree, f"Hydra composed the config from {file}.")


def of_document(
    primary: dict[Any, Any],
    home: Path,
    words: Sequence[str],
    folders: Folders,
    variables: Mapping[str, str],
) -> Composed:
    """A config that the user gave, which lies in the folder `home`."""
    flags, overrides = _split(words)
    if flags:
        raise CannotCheck(f"{next(iter(flags))} does not go with a config file")
    if "defaults" not in primary:
        tree = _compose(primary, [], list(_forced(overrides)), variables)
        return Composed(tree, "The overrides are applied to the file.", is_whole=False)
    stock = folders.verl_config()
    if stock is None and _extends_stock(primary, [home]):
        return _without_verl(primary, overrides, variables)
    try:
        tree = _compose(primary, _search(primary, overrides, [home], folders), overrides, variables)
    except CannotCheck as error:
        raise CannotCheck(
            f"{error}{'' if stock else f'. If it builds on verl, {_GET_VERL}'}"
        ) from None
    # A defaults list need not lead to verl's own config.
    is_whole = tree.keys() >= {"trainer", "algorithm"}
    note = f"Hydra composed the config from its defaults, in {stock or home}."
    return Composed(tree, note, is_whole)


def _split(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Hydra's flags that choose the config, and the overrides."""
    flags: dict[str, str] = {}
    overrides: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        key, equals, value = word.partition("=")
        key = _FLAGS.get(key, key)
        if key in (*_FLAGS.values(), *_PRINTING_FLAGS):
            value = value if equals or not rest else rest.pop(0)
            if cause := unknown.cause(value):
                raise CannotCheck(f"{key} depends on {cause}")
            if key not in _PRINTING_FLAGS:
                flags[key] = value
        elif cause := unknown.cause(key):
            if _may_reach_an_engine(unknown.known_start(key)):
                raise CannotCheck(f"the overrides depend on {cause}")
        elif key in ("-m", "--multirun"):
            raise CannotCheck(f"{key} starts several runs; give the overrides of one")
        elif word.startswith("-") and word != "--resolve":
            raise CannotCheck(f"{word[:80]!a} is neither a Hydra override nor a flag that is known")
        elif word != "--resolve":
            overrides.append(word)
    return flags, overrides


def _may_reach_an_engine(start: str) -> bool:
    start = start.lstrip("+~")
    places = map(keys.dotted, (*_READ_PLACES, verl.RAY_VARIABLES, ("hydra",)))
    return "." not in start or any(p.startswith(start) or start.startswith(f"{p}.") for p in places)


def _key(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def _search(
    primary: dict[Any, Any], overrides: Sequence[str], first: list[Path], folders: Folders
) -> list[Path]:
    entries = keys.table_at(primary, ("hydra",)).get("searchpath")
    for word in overrides:
        if _key(word) == "hydra.searchpath":
            entries = _composing().parse(word).value()
    listed = [folders.search_path(str(each)) for each in entries] if type(entries) is list else []
    return [folder for folder in (*first, *listed, folders.verl_config()) if folder]


def _composing() -> Any:
    if not interpolation.has_hydra():
        raise CannotCheck(f"overrides and defaults are read by Hydra: {interpolation.INSTALL}")
    from maskcheck.config import composing

    return composing


def _compose(
    primary: str | dict[Any, Any],
    search: list[Path],
    overrides: Sequence[str],
    variables: Mapping[str, str],
) -> dict[Any, Any]:
    kept = []
    for word in overrides:
        if not re.match("hydra[./]", _key(word)):
            kept.append(word)
        elif any(name in word for name in environment.WATCHED):
            raise CannotCheck(f"{_key(word)} is not followed; export the variable instead")
    composing = _composing()
    tree: dict[Any, Any] = composing.compose(composing.Base(primary, search), kept, variables)
    return tree


def _extends_stock(primary: dict[Any, Any], places: Sequence[Path]) -> bool:
    """Whether the config is one of verl's own, which is not at hand, with changes on top."""
    match primary.get("defaults"):
        case [str(name)] | [str(name), "_self_"] if name.removesuffix(".yaml") in _STOCK_NAMES:
            file = name.removesuffix(".yaml") + ".yaml"
            return not any(os.path.isfile(folder / file) for folder in places)
    return False


def _without_verl(
    primary: dict[Any, Any], overrides: Sequence[str], variables: Mapping[str, str]
) -> Composed:
    """Composes on an outline of verl's config, in which the defaults of switches are unknown."""
    _composing()
    from omegaconf import OmegaConf

    changes = {key: value for key, value in primary.items() if key not in ("defaults", "hydra")}
    for word in (*overrides, repr(changes)):
        if "oc.select" in word:  # It would take its fallback where verl has a value.
            raise CannotCheck(f"${{oc.select:...}} needs verl's own config; {_GET_VERL}")
    for word in overrides:
        key = _key(word)
        if re.match(r"(rollout|reward|distillation)($|[@/])", key):
            raise CannotCheck(f"{key} chooses one of verl's config files; {_GET_VERL}")
    try:
        outline = OmegaConf.merge(_outline(), interpolation.for_omegaconf(changes))
    except Exception as error:  # Merging raises built-in errors as well as OmegaConf's.
        raise CannotCheck(f"OmegaConf refuses the file: {str(error)[:200]}") from None
    base: Any = OmegaConf.to_container(outline)
    tree = _compose(base, [], list(_forced(overrides, keep=f".{CONFIG}")), variables)
    note = (
        "verl is not installed. Its own config is assumed to hold no engine_kwargs, and to leave "
        "the reward model and distillation off."
    )
    return Composed(tree, note)


def _outline() -> dict[str, Any]:
    def section(**more: Any) -> dict[str, Any]:
        default = unknown.mark(f"verl's default. Set it in an override, or {_GET_VERL}")
        return {"name": "???", EAGER: default, DETERMINISM: default, ARGUMENTS: {}} | more

    teacher = section(name=f"${{{keys.dotted(verl.ROLLOUT)}.name}}", **{DETERMINISM: False})
    return {
        "actor_rollout_ref": {"rollout": section(**{ARGUMENTS: {"vllm": {}}})},
        "reward": {"reward_model": {"enable": False, "rollout": section()}},
        "reward_model": {"enable": None, "rollout": {}},
        "distillation": {
            "enabled": False,
            "teacher_models": {"teacher_model": {"inference": teacher}},
        },
    }


def _forced(overrides: Sequence[str], keep: str | None = None) -> Iterator[str]:
    """The overrides, made to apply to a config that lacks most of its keys.

    Those whose key holds `keep` stay as they are, so that Hydra notices a missing `+`.
    """
    for word in overrides:
        key = _key(word)
        if "@" in key or ("/" in key and "." not in key):
            continue  # It chooses a file for a part of the config that is not read.
        if word.startswith("~"):
            is_above = any(f"{keys.dotted(p)}.".startswith(f"{key}.") for p in _READ_PLACES)
            if is_above or not {*keys.DECISIVE, "env_vars"}.isdisjoint(key.split(".")):
                yield word
        elif (keep and keep in key) or not OVERRIDE.match(word):
            yield word
        else:
            yield "++" + word.lstrip("+")
