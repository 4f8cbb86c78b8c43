"""`transformers serve`."""

from maskcheck.engines._server_symptoms import Sight, is_ignored, on_request
from maskcheck.kit import Adapter, Launch

_COMMAND = ("transformers", "serve", "{probe}", "--host", "127.0.0.1", "--port", "{port}")
_NEEDS = {
    "transformers": ">=5",
    **dict.fromkeys(("accelerate", "fastapi", "openai", "psutil", "uvicorn"), ""),
}
# Left alone, it takes most of the memory for a cache.
_BATCHING = ("--continuous-batching", "--cb-num-blocks", "64", "--cb-max-batch-tokens", "512")

ADAPTERS = tuple(
    Adapter(
        name,
        "server",
        launch=Launch(
            command=(*_COMMAND, "--dtype", "float32", *flags),
            env={"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"},
        ),
        needs=_NEEDS,
        nightly_only="it draws a few hundred tokens a second",
    )
    for name, flags in {"transformers-serve": (), "transformers-serve-batching": _BATCHING}.items()
)


def _has_frequency_penalty(sight: Sight) -> bool:
    return sight.request.frequency_penalty is not None


def _has_a_penalty(sight: Sight) -> bool:
    return _has_frequency_penalty(sight) or sight.request.presence_penalty is not None


SYMPTOMS = {
    "transformers-serve-penalties": on_request(_has_a_penalty),
    "transformers-serve-ignored": on_request(is_ignored),
    "transformers-serve-frequency-penalty": on_request(_has_frequency_penalty),
    "transformers-serve-no-grammar": on_request(lambda sight: sight.fault.kind == "not-json"),
    "transformers-serve-stop-returned": on_request(lambda sight: sight.fault.kind == "returned"),
    "transformers-serve-greedy": on_request(lambda sight: sight.request.temperature == 0),
    "transformers-serve-seed": on_request(lambda sight: sight.request.seed is not None),
}
