"""TensorRT-LLM's row check and guided decoder. Both are lifted, since the package needs a GPU."""

import functools

from maskcheck.kit import Adapter, Target, lift

_MODULE = "tensorrt_llm._torch.pyexecutor.guided_decoder"


def _row_check() -> Target:
    target: Target = lift(f"{_MODULE}:row_has_valid_token")
    return target


def _decoder() -> Target:
    from maskcheck.engines.tensorrt_llm import executor, host

    decoder_class = lift(f"{_MODULE}:CapturableGuidedDecoder", replacing=host.REPLACEMENTS)
    return functools.partial(executor.Executor, decoder_class)


ADAPTERS = (
    # The decoder gives it rows of its host buffer.
    Adapter("tensorrt-llm", "bitmask-valid", _row_check, devices=("cpu",)),
    Adapter(
        "tensorrt-llm",
        "guided-decoder",
        _decoder,
        # It knows nothing of banned tokens. Its drafting loop follows a step's verification, with
        # the same batch and a fixed length, which a schedule's does not.
        domain={"bans": "none", "drafts": "verified"},
        needs={"xgrammar": ">=0.2.5"},  # Before it, a draft in the padding crashes the matcher.
        devices=("cpu",),
        cpu_substitutions=(
            "its streams and host callbacks run in order, and torch stands in for its mask kernel",
            "its matchers are xgrammar's own, built without its factory",
        ),
    ),
)
