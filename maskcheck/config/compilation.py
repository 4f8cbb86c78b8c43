"""vLLM's compilation config, checked for whatever would be misread."""

import reprlib
from collections.abc import Mapping
from typing import Any

from maskcheck.config import keys, unknown
from maskcheck.config.document import parse_json
from maskcheck.config.keys import DETERMINISM, EAGER, LEVEL, Place, dotted, should_be
from maskcheck.errors import CannotCheck
from maskcheck.oracle.determinism import BENCHMARK, COMBO, OVERRIDE, SECTION
from maskcheck.oracle.startup import INDUCTOR_DEFAULTS, MODES

FIELDS_KNOWN_FOR = ((0, 29), (0, 35))
"""The first and the last release whose `CompilationConfig` has no field outside `FIELDS`."""
FIELDS = frozenset(
    """
    mode backend cache_dir debug_dump_path compile_cache_save_format custom_ops splitting_ops
    ir_enable_torch_wrap compile_mm_encoder compile_sizes compile_ranges_endpoints
    inductor_compile_config inductor_passes use_inductor_graph_partition pass_config
    dynamic_shapes_config fast_moe_cold_start use_breakable_cudagraph
    cudagraph_mode cudagraph_num_of_warmups cudagraph_capture_sizes cudagraph_copy_inputs
    cudagraph_specialize_lora cudagraph_mm_encoder cudagraph_decoder_replay
    max_cudagraph_capture_size encoder_cudagraph_token_budgets encoder_cudagraph_max_token_budget
    encoder_cudagraph_max_vision_items_per_batch encoder_cudagraph_max_frames_per_batch
    decoder_replay_cudagraph_capture_sizes decoder_replay_trim_threshold
    prefill_cudagraph_capture_token_sizes max_prefill_cudagraph_capture_tokens
    decode_cudagraph_capture_request_sizes max_decode_cudagraph_capture_requests
    max_decode_cudagraph_capture_tokens
    local_cache_dir enabled_custom_ops disabled_custom_ops traced_files compilation_time
    encoder_compilation_time static_forward_context static_all_moe_layers _attention_ops
    """.split()  # noqa: SIM905
)
_BACKENDS = (None, "", "inductor", "eager")
_DYNAMO_BACKENDS = ("aot_eager", "cudagraphs")
"""Others that do without Inductor. vLLM takes them only in modes 1 and 2."""


def decode(value: Any, place: Place) -> Any:
    """A value that may be given as a JSON string."""
    if not isinstance(value, str):
        return value
    try:
        # An interpolation that failed inside the JSON matters only if its value is read.
        return parse_json(unknown.without_last(value) if "${" in value else value)
    except CannotCheck as error:
        if unknown.cause(value):
            raise should_be(place, "", value) from None
        what = dotted(place) or "the file"
        raise CannotCheck(
            f"{what} should be a mapping or a JSON string, but is {reprlib.repr(value)} ({error})"
        ) from None


def checked(value: Any, place: Place) -> dict[str, Any]:
    decoded = decode(value, place)
    config = {"mode": decoded} if type(decoded) is int else keys.as_table(decoded, place)
    keys.check_spelling(config, place, (SECTION, "mode", "backend"))
    keys.check_plain_keys(config, place)
    for key in config:
        _check_key(key, place)
    mode = config.get("mode")
    if not (mode is None or is_level(mode) or (isinstance(mode, str) and mode.upper() in MODES)):
        raise should_be((*place, "mode"), f"0 to 3 or one of {', '.join(MODES)}", mode)
    backend = config.get("backend", "")
    is_dynamos = backend in _DYNAMO_BACKENDS and str(mode).upper() in ("1", "2", *MODES[1:3])
    if backend is None or not (backend in _BACKENDS or is_dynamos):
        advice = "; what another backend does with Inductor is not known"
        raise should_be((*place, "backend"), "inductor or eager, in lower case", backend, advice)
    _check_options(config.get(SECTION), (*place, SECTION))
    return config


def _check_key(key: object, place: Place) -> None:
    where = dotted((*place, key))
    if cause := unknown.cause(key):
        raise CannotCheck(f"a key of {dotted(place)} depends on {cause}")
    if key in INDUCTOR_DEFAULTS:
        raise CannotCheck(f"{where} belongs under {SECTION}")
    if key in (EAGER, DETERMINISM, LEVEL):
        raise CannotCheck(f"{where} does not belong in the compilation config")
    if key == "level":
        raise CannotCheck(f"{where}: vLLM now calls this key 'mode'")
    if key == "use_inductor":
        raise CannotCheck(f"{where}: vLLM now chooses that with 'backend'")


def _check_options(given: Any, place: Place) -> None:
    options: Mapping[str, Any] = keys.as_table(given, place)
    keys.check_spelling(options, place, (COMBO, BENCHMARK, OVERRIDE))
    for key in options:
        if cause := unknown.cause(key):
            raise CannotCheck(f"a key of {dotted(place)} depends on {cause}")
    for name, default in INDUCTOR_DEFAULTS.items():
        group, dot, _ = name.partition(".")
        if dot and group in options:
            where = dotted((*place, group))
            raise CannotCheck(f"{where}: Inductor takes flat keys with dots, such as {name!r}")
        value = options.get(name)
        if isinstance(default, bool):
            keys.flag(value, (*place, name))
        elif not (isinstance(value, bool | None) or is_level(value)):
            raise should_be((*place, name), "0, 1, 2 or 3", value)


def is_level(value: Any) -> bool:
    return type(value) is int and 0 <= value <= 3


def at_level(config: dict[str, Any], level: Any, place: Place) -> tuple[dict[str, Any], list[str]]:
    """The config under vLLM's optimization level, and a note if that changes it."""
    if level is not None and str(level) not in ("0", "1", "2", "3"):
        raise should_be(place, "0, 1, 2 or 3", level)
    if str(level) == "0" and config.get("mode") is None:
        return {**config, "mode": 0}, [f"{LEVEL} 0 sets mode to 0."]
    return config, []
