"""The engines of a verl config: the rollout, the reward model and the teachers of distillation."""

import reprlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from maskcheck.config import compilation, environment, keys, reproducible, serve, unknown
from maskcheck.config.engine import Engine, Launcher, NotLaunched, NotUnderstood, OtherEngine, Vllm
from maskcheck.config.environment import VERL, Environment
from maskcheck.config.keys import (
    ARGUMENTS,
    CONFIG,
    DETERMINISM,
    DEVICE,
    EAGER,
    LEVEL,
    Place,
    dotted,
)
from maskcheck.errors import CannotCheck

ROLLOUT = ("actor_rollout_ref", "rollout")
REWARD = ("reward", "reward_model", "rollout")
OLD_REWARD = ("reward_model", "rollout")
TEACHERS = ("distillation", "teacher_models")
RAY_VARIABLES = ("ray_kwargs", "ray_init", "runtime_env", "env_vars")
ROOTS = (ROLLOUT[0], REWARD[0], OLD_REWARD[0], TEACHERS[0], RAY_VARIABLES[0])
ENGINES = ("vllm", "sglang", "trtllm", "hf")
_ROLLOUT_KEYS = {
    *(EAGER, "gpu_memory_utilization", "tensor_model_parallel_size", "free_cache_engine"),
    *("temperature", "top_p", "prompt_length", "response_length"),
}


@dataclass(frozen=True)
class Origin:
    environment: Environment
    is_launch: bool = False
    """The config is all that verl gets, so an engine's name will not come later."""
    is_whole: bool = False
    """It holds verl's defaults, so a switch that it lacks is not just left out of an excerpt."""
    spare_keys: Collection[object] = ()
    """Top-level keys that hold what an alias or an interpolation uses elsewhere."""


@dataclass(frozen=True)
class _Section:
    place: Place
    enabled_by: Place | None = None


def is_rollout_section(table: Any) -> bool:
    if not isinstance(table, dict):
        return False
    # One of these signs might be chance, or belong to `vllm serve`.
    signs = [table.get("name") in ENGINES, table.get("mode") in ("sync", "async")]
    is_vllms = not {CONFIG, *compilation.FIELDS}.isdisjoint(table) and not any(signs)
    signs += [DETERMINISM in table and not is_vllms, not _ROLLOUT_KEYS.isdisjoint(table)]
    return ARGUMENTS in table or _is_typed(table) or sum(signs) >= 2


def _is_typed(table: dict[Any, Any]) -> bool:
    return str(table.get("_target_")).endswith(".RolloutConfig")


def is_config(document: dict[Any, Any]) -> bool:
    return ROLLOUT[0] in document or any(_sections(document))


def engines(document: dict[Any, Any], origin: Origin) -> list[Engine]:
    roots = ROOTS if ROLLOUT[0] in document else (*ROOTS, "rollout", ARGUMENTS)
    spare = set(origin.spare_keys) - set(roots)
    config = {key: value for key, value in document.items() if key not in spare}
    for place, table in keys.tables(config):
        keys.check_spelling(table, place, keys.DECISIVE)
        if CONFIG not in place:
            keys.check_plain_keys(table, place)
    sections = list(_sections(config))
    if not sections:
        raise CannotCheck(f"there is no {dotted(ROLLOUT)}; give verl's whole config, or its launch")
    _check_switch_placement(config, [section.place for section in sections])
    keys.check_placement(config, [(*each.place, ARGUMENTS, "vllm", CONFIG) for each in sections])
    origin = replace(origin, environment=_actor_environment(config, origin.environment))
    # An interpolation that refers to `trainer` makes it a spare key, which `config` lacks.
    device = _lenient(document, ("trainer",)).get("device")
    found = [_on_device(_engine(config, section, origin), device) for section in sections]
    if isinstance(found[0], Vllm):
        found[0] = replace(found[0], lacking=tuple(reproducible.lacking(document)))
    if isinstance(found[0], Vllm | OtherEngine):
        warnings = (*found[0].warnings, *_training_warnings(config, origin.environment))
        found[0] = replace(found[0], warnings=warnings)
    places = [section.place for section in sections]
    for place, table in keys.tables(config):
        if EAGER in table and not any(place[: len(each)] == each for each in places):
            reason = f"it has {EAGER}, but is not a section that verl starts an engine from"
            found.append(OtherEngine(dotted(place), reason))
    return found


def _sections(config: dict[Any, Any]) -> Iterator[_Section]:
    tables = dict(keys.tables(config))
    known = [
        _Section(ROLLOUT),
        _Section(REWARD, (*REWARD[:-1], "enable")),
        _Section(OLD_REWARD, (OLD_REWARD[0], "enable")),
        *(
            _Section((*TEACHERS, teacher, "inference"), (TEACHERS[0], "enabled"))
            for teacher in tables.get(TEACHERS, ())
        ),
    ]
    is_verls = ROLLOUT[0] in config
    if is_verls:
        # A value that is no mapping, such as an unresolved ${x}, would hide an engine.
        for above in ROLLOUT[:-1], REWARD[:-1], OLD_REWARD[:-1], TEACHERS:
            keys.table_at(config, above)
    for section in known:
        parent = tables.get(section.place[:-1], {})
        is_switched = is_verls and section.place == REWARD and "enable" in parent
        if section.place[-1] in parent or is_switched:
            yield section
    for place, table in tables.items():
        if place in (section.place for section in known) or any(type(k) is int for k in place):
            continue
        is_alone = place == ("rollout",) and not is_verls and _is_rollout_key(table)
        has_config = CONFIG in tables.get((*place, ARGUMENTS, "vllm"), ())
        if (
            is_alone
            or has_config
            or _is_typed(table)
            or (place == () and is_rollout_section(table))
        ):
            yield _Section(place)


def _is_rollout_key(table: dict[Any, Any]) -> bool:
    is_typical = not {DETERMINISM, *_ROLLOUT_KEYS}.isdisjoint(table)
    return is_rollout_section(table) or is_typical or table.get("name") in ENGINES


def _check_switch_placement(config: dict[Any, Any], sections: list[Place]) -> None:
    """Refuses a switch that is indented too little or too much."""
    for place, table in keys.tables(config):
        for section in sections:
            inside = place[len(section) :] if place[: len(section)] == section else None
            is_above = section[: len(place)] == place
            if place in sections or (inside is None and not is_above):
                continue
            allowed = (EAGER, LEVEL) if inside and inside[:-1] == (ARGUMENTS,) else ()
            for key in (EAGER, DETERMINISM, LEVEL):
                if key in table and key not in allowed:
                    home = (*section, ARGUMENTS, "vllm") if key == LEVEL else section
                    where = dotted(home) or "the top level"
                    raise CannotCheck(f"{dotted((*place, key))} belongs under {where}")


def _actor_environment(config: dict[Any, Any], given: Environment) -> Environment:
    """What a Ray actor starts with."""
    rollout, reward = _lenient(config, ROLLOUT), _lenient(config, REWARD)
    reward_is_on = _lenient(config, REWARD[:-1]).get("enable") is True
    if rollout.get(DETERMINISM) is True or (reward_is_on and reward.get(DETERMINISM) is True):
        given = given.then(environment.verl_driver_pins(_seed(rollout)), VERL)
    variables = keys.table_at(config, RAY_VARIABLES)
    return given.then({name: str(value) for name, value in variables.items()}, RAY_VARIABLES[0])


def _lenient(config: dict[Any, Any], place: Place) -> dict[Any, Any]:
    return next((table for at, table in keys.tables(config) if at == place), {})


def _seed(table: dict[Any, Any]) -> str:
    return str(table["seed"]) if type(table.get("seed")) is int else "its seed"


def _training_warnings(config: dict[Any, Any], actors: Environment) -> Iterator[str]:
    for place, table in keys.tables(config):
        trains = place[:2] == (ROLLOUT[0], "actor") or place[:1] == ("critic",)
        # Megatron's engine has the key, and does not act on it.
        if trains and table.get(DETERMINISM) is True and "megatron" not in place:
            in_workers = actors.then(environment.verl_process_pins(_seed(table)), VERL)
            yield from (f"In the training workers, {each}" for each in in_workers.lost())
            if actors.values.get(environment.FLASH_CROSS_ENTROPY, "1") != "1":
                yield (
                    f"{environment.FLASH_CROSS_ENTROPY} is not 1, so the training workers keep "
                    "flash-attn's cross-entropy kernel, which is not deterministic."
                )
            return


def _engine(config: dict[Any, Any], section: _Section, origin: Origin) -> Engine:
    name = dotted(section.place) or "the rollout section"
    try:
        enabled = _is_enabled(config, section)
        if isinstance(enabled, NotLaunched):
            return enabled
        table = keys.table_at(config, section.place)
        started_if = unknown.cause(enabled)
        if section.place == OLD_REWARD and _lenient(config, REWARD):
            moved = {key: value for key, value in table.items() if value is not None}
            table = _lenient(config, REWARD) | moved
            started_if = "whether the entry point moves these older keys to reward.reward_model"
        engine = _named_engine(table, section.place, origin)
    except CannotCheck as error:
        return NotUnderstood(name, str(error))
    if isinstance(engine, Vllm):
        return replace(engine, name=name, started_if=started_if)
    return replace(engine, name=name)


def _on_device(engine: Engine, device: Any) -> Engine:
    # verl puts the accelerator that it finds in place of "cpu", without a word.
    if not isinstance(engine, Vllm) or device in (None, "cuda", "cpu"):
        return engine
    if device == "npu":
        return replace(engine, on_ascend=True)
    if unknown.cause(device):
        return replace(engine, on_ascend=device)
    if isinstance(device, str) and "${" in device:
        return replace(engine, on_ascend=unknown.mark(device[:80]))
    advice = "; how vLLM compiles for another device is not known"
    return NotUnderstood(engine.name, str(keys.should_be((DEVICE,), "cuda or npu", device, advice)))


def _is_enabled(config: dict[Any, Any], section: _Section) -> bool | str | NotLaunched:
    if section.enabled_by is None:
        return True
    value = keys.table_at(config, section.enabled_by[:-1]).get(section.enabled_by[-1], True)
    enabled = keys.switch(value, section.enabled_by)
    if not enabled:
        return NotLaunched(dotted(section.place), f"{dotted(section.enabled_by)} is off")
    is_stock_teacher = section.place[:-1] == (*TEACHERS, "teacher_model")
    if is_stock_teacher and len(keys.table_at(config, TEACHERS)) > 1:
        return NotLaunched(dotted(section.place), "other teachers take its place")
    return enabled


def _named_engine(table: dict[Any, Any], place: Place, origin: Origin) -> Vllm | OtherEngine:
    kind, where = table.get("name"), (*place, "name")
    if unknown.cause(kind):
        raise keys.should_be(where, "", kind)
    # Hydra writes ??? for a value that the command line must supply.
    if kind in (None, "???") and origin.is_launch:
        raise CannotCheck(f"{dotted(where)} is not set; add {dotted(where)}=vllm")
    if kind in (None, "???", "vllm"):
        engine = _vllm(table, place, origin)
        assumed = () if kind == "vllm" else (f"{dotted(where)} is not set, so vllm is assumed.",)
        return replace(engine, notes=(*engine.notes, *assumed))
    if kind not in ENGINES:  # A slip, or a plug-in that may be built on vLLM.
        raise keys.should_be(where, ", ".join(ENGINES[:-1]) + f" or {ENGINES[-1]}", kind)
    reason = f"{dotted(where)} is {reprlib.repr(kind)}, and only vllm is known"
    if kind != "sglang":
        return OtherEngine("", reason)
    arguments = keys.table_at(table, (ARGUMENTS, "sglang"))
    size = arguments.get("tp_size", table.get("tensor_model_parallel_size"))
    is_on = bool(arguments.get("enable_deterministic_inference") or arguments.get(serve.ON_POLICY))
    other = serve.sglang_engine(reason, origin.environment, deterministic=is_on, tp_size=size)
    if table.get(DETERMINISM) is True and not is_on:
        fix = f"+{dotted((*place, ARGUMENTS, 'sglang'))}.enable_deterministic_inference=True"
        warning = f"verl does not pass {DETERMINISM} on to SGLang; add {fix}."
        return replace(other, warnings=(*other.warnings, warning))
    return other


def _vllm(table: dict[Any, Any], place: Place, origin: Origin) -> Vllm:
    at = (*place, ARGUMENTS, "vllm")
    by_engine = keys.as_table(table.get(ARGUMENTS), at[:-1])
    keys.check_spelling(by_engine, at[:-1], ("vllm",))
    given = keys.as_table(by_engine.get("vllm"), at)
    arguments = {key: value for key, value in given.items() if value is not None}
    if LEVEL in table:
        raise CannotCheck(f"{dotted((*place, LEVEL))} belongs under {dotted(at)}")
    if "config" in arguments:
        raise CannotCheck(f"{dotted(at)}.config names another file; put its settings here")
    switches = {k: keys.switch(table[k], (*place, k)) for k in (EAGER, DETERMINISM) if k in table}
    # A teacher's section has no such key, nor has the rollout's in older releases.
    if origin.is_whole or (_is_typed(table) and place[:2] == TEACHERS):
        switches.setdefault(DETERMINISM, False)
        switches.setdefault(EAGER, unknown.mark("a default that differs among verl's releases"))
    if EAGER in arguments:  # verl passes engine_kwargs last, so it wins.
        switches[EAGER] = keys.switch(arguments[EAGER], (*at, EAGER))
    engine = Vllm(
        "",
        switches=switches,
        environment=_server_environment(table, origin.environment),
        source="the launch" if origin.is_whole else "the file",
        launcher=Launcher.VERL,
    )
    value = arguments.get(CONFIG)
    decoded = compilation.decode(value or {}, (*at, CONFIG))
    if isinstance(decoded, int | None):
        fix = f'write {{"mode": {decoded}}}' if type(decoded) is int else "remove the key"
        reason = f"verl's server fails on a {CONFIG} of {reprlib.repr(value)}: it needs a mapping"
        return replace(engine, rejected=(reason, f"{fix} instead"))
    checked = compilation.checked(decoded, (*at, CONFIG))
    checked, notes = compilation.at_level(checked, arguments.get(LEVEL), (*at, LEVEL))
    if value == 0:
        notes.append('verl reads 0 as "nothing set". To turn compilation off, write {"mode": 0}.')
    return replace(engine, config=checked, notes=tuple(notes))


def _server_environment(table: dict[Any, Any], actors: Environment) -> Environment:
    if table.get(DETERMINISM) in (True, 1):
        seed = _seed(table)
        pins = environment.verl_driver_pins(seed) | environment.verl_process_pins(seed)
        return actors.then(pins, VERL)
    if "VERL_SEED" in actors.values and actors.values.get("VERL_FULL_DETERMINISM", "0") != "0":
        raise CannotCheck(
            "VERL_SEED and VERL_FULL_DETERMINISM make the engine's workers deterministic, but not "
            f"the server that configures them; leave both to verl, and set {DETERMINISM}"
        )
    return actors
