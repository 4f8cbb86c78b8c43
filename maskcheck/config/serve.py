"""An engine that is started on its own: `vllm serve`, its config file, and SGLang's server."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from maskcheck.config import compilation, environment, keys, unknown
from maskcheck.config.engine import Launcher, OtherEngine, Vllm
from maskcheck.config.environment import Environment
from maskcheck.config.keys import CONFIG, DETERMINISM, EAGER, LEVEL
from maskcheck.errors import CannotCheck
from maskcheck.oracle.determinism import SECTION

ON_POLICY = "rl_on_policy_target"

TAKES_A_VALUE = re.compile(
    r"-(tp|pp|dp|dcp|q)|--(?!enable|disable|no-|skip|use-|return-|trust-|log-|allow-|aggregate-)"
    r"([a-z-]*-)?"
    r"(size|len|port|host|name|utilization|dtype|key|dir|path|parser|template|seqs|tokens|config"
    r"|backend|model|tokenizer|seed|format|mode|quantization|rank|address|addr|revision|space"
    r"|overrides|kwargs|prompt|level|count|nnodes|local|max-loras|modules|gb|runner|scaling|sizes)"
)
"""vLLM's flags that are followed by a value, so that an unknown word there is not another flag."""

_READ = (CONFIG, EAGER, LEVEL)
_NO_EAGER = f"no_{EAGER}"
_SERVER = {"model", "host", "port", "dtype"}
_TYPICAL = {
    *("tensor_parallel_size", "data_parallel_size", "pipeline_parallel_size", "max_model_len"),
    *("gpu_memory_utilization", "served_model_name", "max_num_seqs", "uvicorn_log_level"),
}
_OTHER_ENGINES = {
    "SGLang": re.compile(
        r"model_path|(tp|dp|pp|ep)_size|mem_fraction_static|enable_deterministic_inference"
        r"|context_length|chunked_prefill_size|max_running_requests|max_total_tokens|schedule_\w+"
        r"|\w*(radix|cuda_graph_(max_)?bs|disable_cuda_graph|torch_compile|dp_attention)\w*"
        r"|(sampling|grammar)_backend|rl_on_policy_target|page_size|random_seed"
    ),
    "TensorRT-LLM": re.compile(
        r"max_(batch_size|num_tokens|seq_len)|(kv_cache|cuda_graph|moe)_config|enable_attention_dp"
    ),
}
"""Keys that vLLM lacks, of engines that share others with it, such as `tensor_parallel_size`."""

ReadFile = Callable[[str], Any]


def is_vllm_file(document: Mapping[Any, Any]) -> bool:
    names = {str(key).replace("-", "_") for key in document}
    # Other tools have an optimization level too.
    has_level = LEVEL in names and names <= {LEVEL, *_SERVER}
    is_named = "model" in names or _has_dashes(document)
    is_typical = bool(names & _TYPICAL) and is_named and not other_engine(document)
    return bool(names & {CONFIG, EAGER}) or is_typical or has_level


def _has_dashes(document: Mapping[Any, Any]) -> bool:
    return any("-" in str(key) for key in document)


def other_engine(document: Mapping[Any, Any]) -> str | None:
    """The first key that is another engine's, and whose it is."""
    for key in document:
        for name, pattern in _OTHER_ENGINES.items():
            if pattern.fullmatch(str(key).replace("-", "_")):
                return f"{name}'s {str(key)[:80]!a}"
    return None


def from_file(document: dict[Any, Any], variables: Environment) -> Vllm:
    """A file for `vllm serve --config`, or arguments that a launcher such as verl may pass on."""
    settings = _file_settings(document)
    name = CONFIG if CONFIG in settings else "vLLM's arguments"
    is_for_server = _has_dashes(document) or not {"host", "port"}.isdisjoint(settings)
    names_only_model = "model" in settings and CONFIG not in settings
    if (is_for_server or names_only_model) and DETERMINISM not in settings:
        return _served(name, settings, variables, "the file")
    switches = {k: keys.switch(settings[k], (k,)) for k in (EAGER, DETERMINISM) if k in settings}
    config, notes = _compilation(settings)
    return Vllm(name, config, switches, variables, notes=tuple(notes))


def _file_settings(document: dict[Any, Any]) -> dict[Any, Any]:
    settings = {}
    for key, value in document.items():
        name = str(key).replace("-", "_")
        if name in settings:
            raise CannotCheck(f"{name} is set twice, with dashes and with underscores; keep one")
        settings[name] = value
    if _NO_EAGER in settings and keys.flag(settings.pop(_NO_EAGER), (_NO_EAGER,)):
        settings[EAGER] = False
    keys.check_spelling(settings, (), keys.DECISIVE)
    keys.check_plain_keys(settings, ())
    keys.check_placement(settings, [(CONFIG,)])
    for place, table in keys.tables(settings):
        for key in table:
            if place and str(key).replace("-", "_") in (*_READ, DETERMINISM):
                raise CannotCheck(f"{keys.dotted((*place, key))} belongs at the top level")
    return settings


def _compilation(settings: Mapping[Any, Any]) -> tuple[dict[str, Any], list[str]]:
    config = compilation.checked(settings.get(CONFIG), (CONFIG,))
    return compilation.at_level(config, settings.get(LEVEL), (LEVEL,))


def from_command(words: Sequence[str], variables: Environment, read: ReadFile) -> Vllm:
    """`words` follow `vllm serve`. `read` gives the contents of the file that `--config` names."""
    settings = settings_of(words, read)
    if DETERMINISM in settings:
        raise CannotCheck(f"{DETERMINISM} is verl's setting, and vLLM does not take it")
    return _served("vllm serve", settings, variables, "the launch")


def _served(name: str, settings: Mapping[Any, Any], variables: Environment, source: str) -> Vllm:
    rejected = None
    if type(compilation.decode(settings.get(CONFIG), (CONFIG,))) is int:
        rejected = f"vLLM does not accept a number for {CONFIG}", "write -cc.mode=NUMBER"
    config, notes = _compilation(settings)
    switches = {EAGER: keys.switch(settings.get(EAGER), (EAGER,)), DETERMINISM: False}
    return Vllm(name, config, switches, variables, source, Launcher.NONE, rejected, notes=(*notes,))


def settings_of(words: Sequence[str], read: ReadFile) -> dict[Any, Any]:
    """What vLLM's parser makes of the flags that bear on the verdict."""
    from_file: dict[Any, Any] = {}
    settings: dict[Any, Any] = {}
    by_spelling: dict[str, dict[str, Any]] = {}
    if any(word.startswith("--config=") for word in words):
        raise CannotCheck("vLLM reads the file only for `--config FILE`, with no equals sign")
    for flag, value in _flags(words):
        spelling, *path = flag.split(".")
        name = {"-cc": CONFIG, "-O": LEVEL}.get(spelling, spelling.lstrip("-").replace("-", "_"))
        if name in (*_READ, _NO_EAGER) and spelling[1].islower() and spelling != "-cc":
            raise CannotCheck(f"unknown flag {flag}; is it -{flag}?")
        if name in (EAGER, _NO_EAGER):
            if value is not None:
                raise CannotCheck(f"{flag} takes no value, and is given {unknown.shown(value)!r}")
            settings[EAGER] = name == EAGER
        elif name in (CONFIG, LEVEL, "config") and value is None:
            raise CannotCheck(f"{flag} needs a value")
        elif name == CONFIG and path:
            _set_dotted(by_spelling.setdefault(spelling.replace("_", "-"), {}), path, str(value))
        elif name in (CONFIG, LEVEL, DETERMINISM):
            settings[name] = value
        elif name == "config":
            from_file = _file_settings(keys.as_table(read(str(value)), (value,)))
        else:
            _check_unread(flag, name)
    # The dotted flags become one JSON flag at the end of the line, which replaces any other.
    for config in by_spelling.values():
        settings[CONFIG] = config
    return from_file | settings


def _flags(words: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each flag, with the word that follows it unless that is another flag."""
    for index, word in enumerate(words):
        _check_word(word, words[index - 1] if index else "--model")
        flag, equals, value = word.partition("=")
        if not word.startswith("-"):
            continue
        if word.startswith("-O") and word != "-O":
            yield "-O", word[2:].removeprefix("=")
        elif equals:
            yield flag, value
        else:
            following = words[index + 1] if index + 1 < len(words) else "--"
            is_model = re.fullmatch("--(no.)?enforce.eager", flag) and not re.fullmatch(
                "(?i)true|false|[01]", following
            )
            yield flag, None if following.startswith("--") or is_model else following


def _check_word(word: str, previous: str) -> None:
    flag = word.partition("=")[0]
    cause = unknown.cause(flag)
    is_value = TAKES_A_VALUE.fullmatch(previous.replace("_", "-")) or re.fullmatch(
        r"-[\w-]+\.[\w.+-]+|-cc|-O", previous
    )
    if cause and (flag.startswith("-") or not (unknown.known_start(flag) or is_value)):
        raise CannotCheck(f"the flags depend on {cause}")
    if re.match(r"[\u2010-\u2015\u2212]|[\u2018-\u201d]-|\s+(-|$)", word) or (
        word.startswith("-") and not re.fullmatch(r"[!-~]+", flag)
    ):
        raise CannotCheck(f"{word[:80]!a} is no flag: it has a space, or a typographic character")
    if re.search(r"[\xa0\u2009\u202f]-[-A-Za-z]", word):
        raise CannotCheck(f"{word[:80]!a} is one word: it has a no-break space")


def _set_dotted(config: dict[str, Any], path: list[str], text: str) -> None:
    value: Any = text
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(text)
    *parents, last = path
    if last.endswith("+"):
        last, value = last[:-1], text.split(",")
    for key in parents:
        if not isinstance(config.get(key), dict):
            config[key] = {}
        config = config[key]
    both_are_tables = isinstance(value, dict) and isinstance(config.get(last), dict)
    config[last] = config[last] | value if both_are_tables else value


def _check_unread(flag: str, name: str) -> None:
    """vLLM takes the start of a flag's name for the flag, and fails on a misspelt one."""
    names = (*_READ, _NO_EAGER, SECTION)
    meant = keys.near_miss(name, names) or next(
        (each for each in names if len(name) > 3 and each.startswith(name)), None
    )
    if meant or name == "cc":
        raise CannotCheck(f"unknown flag {flag}; is it --{(meant or CONFIG).replace('_', '-')}?")


def sglang_command(words: Sequence[str], variables: Environment) -> OtherEngine:
    line = " ".join(words)
    size = re.search(r"--(?:tp|tp-size|tensor-parallel-size)[ =](\d{1,6})\b", line)
    return sglang_engine(
        "it is SGLang, and only vllm is known",
        variables,
        deterministic=bool(re.search("--(enable-deterministic-inference|rl-on-policy)", line)),
        tp_size=int(size[1]) if size else None,
    )


def sglang_engine(
    reason: str, variables: Environment, *, deterministic: bool, tp_size: object
) -> OtherEngine:
    if deterministic and isinstance(tp_size, int) and tp_size > 1:
        channels = variables.values.get(environment.SGLANG_CHANNELS)
        pins = environment.sglang_pins(channels) if channels else environment.sglang_pins()
        variables = variables.then(pins, environment.SGLANG)
    warnings = (*variables.lost(), *variables.hazards(deterministic=deterministic))
    return OtherEngine("SGLang's server", reason, variables, warnings)
