"""Recognises the shape of a JSON or YAML file, or says what it holds instead."""

import reprlib
from dataclasses import replace
from typing import Any

from maskcheck.config import compilation, keys, serve, unknown, verl
from maskcheck.config.engine import Engine, Vllm
from maskcheck.config.environment import Environment
from maskcheck.config.keys import DETERMINISM, EAGER
from maskcheck.errors import CannotCheck
from maskcheck.oracle.determinism import SECTION
from maskcheck.oracle.startup import INDUCTOR_DEFAULTS

WHAT_TO_GIVE = (
    "Give a launch script, Hydra overrides, a verl config, a `vllm serve` line or file, "
    "or a compilation config"
)
_COMMON_WORDS = {"mode", "backend", "cache_dir"}
"""Fields of a compilation config that any other file might have too."""


def find(document: Any, origin: verl.Origin | None = None) -> list[Engine]:
    """The engines of a document whose interpolations are resolved."""
    origin = origin or verl.Origin(Environment())
    if isinstance(document, str) and document.lstrip().startswith("{"):
        document = compilation.decode(document, ())
    if type(document) is int:
        document = {"mode": document}
    if not isinstance(document, dict):
        kind = "a list, and not of Hydra overrides" if isinstance(document, list) else "one value"
        raise CannotCheck(f"the file should be a mapping, but holds {kind}. {WHAT_TO_GIVE}")
    _refuse_other_files(document)
    if verl.is_config(document):
        return verl.engines(document, origin)
    ours = {*compilation.FIELDS, *keys.DECISIVE}
    settings = {
        key: value
        for key, value in document.items()
        if key not in origin.spare_keys or str(key).replace("-", "_") in ours
    }
    if _is_compilation_config(settings):
        return [_on_its_own(settings, origin.environment)]
    if serve.is_vllm_file(settings):
        return [serve.from_file(settings, origin.environment)]
    raise _not_recognised(settings)


def _is_compilation_config(document: dict[Any, Any]) -> bool:
    names = document.keys() - {EAGER, DETERMINISM}
    if keys.CONFIG in {str(name).replace("-", "_") for name in names}:
        return False
    is_mostly_fields = len(names & compilation.FIELDS) >= len(names - compilation.FIELDS)
    is_told = SECTION in names or (
        is_mostly_fields and names & (compilation.FIELDS - _COMMON_WORDS)
    )
    if names == {"cache_dir"}:  # Unlike `mode` and `backend`, its value tells nothing.
        return False
    return bool(is_told) or names <= {*_COMMON_WORDS, "level", *INDUCTOR_DEFAULTS}


def _on_its_own(document: dict[Any, Any], variables: Environment) -> Vllm:
    switches = {k: keys.switch(document[k], (k,)) for k in (EAGER, DETERMINISM) if k in document}
    fields = {key: value for key, value in document.items() if key not in switches}
    level = fields.pop(keys.LEVEL, None)
    keys.check_spelling(fields, (), keys.DECISIVE)
    config, notes = compilation.at_level(compilation.checked(fields, ()), level, (keys.LEVEL,))
    keys.check_placement(fields, [()])
    engine = Vllm("a compilation config on its own", config, switches, variables)
    return replace(engine, notes=tuple(notes))


def _refuse_other_files(document: dict[Any, Any]) -> None:
    if document.keys() >= {"apiVersion", "kind"}:
        raise CannotCheck(
            f"this is a Kubernetes {reprlib.repr(document['kind'])}. Give the container's command, "
            "with its variables in front, or the config file that it reads"
        )
    if document.keys() & {"architectures", "model_type"}:
        raise CannotCheck(f"this is a model's config. {WHAT_TO_GIVE}")
    if document.keys() == {"hydra"}:
        raise CannotCheck("these are Hydra's own settings. Give the config.yaml beside them")


def _not_recognised(document: dict[Any, Any]) -> CannotCheck:
    keys.check_spelling(document, (), (*keys.DECISIVE, verl.ROLLOUT[0], "rollout"))
    for place, table in keys.tables(document):
        keys.check_plain_keys(table, place)
    if unknown.cause(document.get("rollout")):
        return keys.should_be(("rollout",), "", document["rollout"])
    if other := serve.other_engine(document):
        return CannotCheck(f"it has {other}, and only vllm is known")
    names = [reprlib.repr(key) for key in document]
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
    return CannotCheck(f"no engine's settings are among its keys ({listed}). {WHAT_TO_GIVE}")
