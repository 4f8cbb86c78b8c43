"""The compilation config with which verl's rollout server would start vLLM."""

import asyncio
import json
from types import SimpleNamespace
from typing import Any

from packaging.version import Version

from maskcheck.kit import Adapter, CannotCheck, Fault, Target, lift
from maskcheck.oracle.determinism import section, sets_combo_key

_SERVER = "verl.workers.rollout.vllm_rollout.vllm_async_server:vLLMHttpServer"
_ROLLOUT_CONFIG = "verl.workers.config.rollout:RolloutConfig"


class _ArgumentsBuilt(Exception):
    """Ends `launch_server` at the point where it has vLLM's arguments."""


def _stop(arguments: dict[str, Any]) -> None:
    raise _ArgumentsBuilt(arguments)


def _load() -> Target:
    # Lifted, since the module imports Ray and vLLM's server.
    replacing = {"build_cli_args_from_config": _stop, "_VLLM_VERSION": Version("0.29")}
    server_class, config_class = lift(_SERVER, replacing), lift(_ROLLOUT_CONFIG)

    def call_site(compilation_config: dict[str, Any], *, full_determinism: bool) -> Any:
        server = _bare_server(server_class)
        server.config = config_class(
            name="vllm",
            full_determinism=full_determinism,
            engine_kwargs={"vllm": {"compilation_config": compilation_config}},
        )
        try:
            asyncio.run(server.launch_server())
        except _ArgumentsBuilt as built:
            return json.loads(built.args[0]["compilation_config"])
        raise CannotCheck("verl's launch_server no longer calls build_cli_args_from_config")

    # If verl has moved on, that shows here as "not run", and not later as a finding.
    call_site({}, full_determinism=False)
    return call_site


def _bare_server(server_class: Any) -> Any:
    """A lone server with no model, which its constructor would load."""
    server = server_class.__new__(server_class)
    server.node_rank, server.nnodes, server.replica_rank = 0, 1, 0
    server._disaggregation_role = "null"
    server.model_config = SimpleNamespace(
        local_path="", trust_remote_code=False, lora={}, lora_rank=0
    )
    server._apply_quantization = lambda: (None, {})
    server._should_profile = lambda: False
    return server


def _sets_no_combo_key(case: Any, outcome: Any, fault: Fault) -> bool:
    if outcome is None or sets_combo_key(section(case.config)):
        return False
    return section(outcome.merged) == section(case.config)


SYMPTOMS = {"verl-sets-no-combo-key": _sets_no_combo_key}
ADAPTERS = (
    Adapter(
        "verl",
        "determinism-config",
        _load,
        conventions={"override": "ignored"},
        devices=("cpu",),
        cpu_substitutions=(
            "launch_server runs with no model, up to where it has vLLM's arguments",
        ),
    ),
)
