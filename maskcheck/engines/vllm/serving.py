"""`vllm serve`. A CPU build can be started by hand, and checked at its address."""

import json

from maskcheck.kit import Adapter, Launch

_COMMAND = (
    *("vllm", "serve", "{probe}", "--served-model-name", "probe"),
    *("--host", "127.0.0.1", "--port", "{port}", "--dtype", "bfloat16"),
    *("--gpu-memory-utilization", "0.1"),
    *("--enable-auto-tool-choice", "--tool-call-parser", "hermes"),
)
_METHODS: dict[str, dict[str, object]] = {
    "vllm-serve-draft": {"method": "draft_model", "model": "{probe}/draft"},
    "vllm-serve-ngram": {"method": "ngram", "prompt_lookup_max": 3},
}


def _adapter(name: str, *flags: str) -> Adapter:
    launch = Launch(
        command=(*_COMMAND, *flags), env={"HF_HUB_OFFLINE": "1"}, draft=name.endswith("-draft")
    )
    why = "it takes a minute to start"
    return Adapter(name, "server", launch=launch, devices=("cuda",), nightly_only=why)


ADAPTERS = (
    _adapter("vllm-serve"),
    *(
        _adapter(name, "--speculative-config", json.dumps(method | {"num_speculative_tokens": 4}))
        for name, method in _METHODS.items()
    ),
)
