"""SGLang's server."""

from maskcheck.kit import Adapter, Launch

_COMMAND = (
    *("sglang", "serve", "--model-path", "{probe}", "--served-model-name", "probe"),
    *("--host", "127.0.0.1", "--port", "{port}", "--dtype", "bfloat16"),
    *("--max-total-tokens", "65536", "--tool-call-parser", "qwen25"),
)

ADAPTERS = (
    Adapter(
        "sglang-serve",
        "server",
        launch=Launch(command=_COMMAND, env={"HF_HUB_OFFLINE": "1"}),
        devices=("cuda",),
        nightly_only="it takes a minute to start",
    ),
)
