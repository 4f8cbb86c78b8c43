"""transformers' logits warpers, chained as `generate` chains them."""

from typing import Any

from maskcheck.kit import Adapter, Target


def _load() -> Target:
    from transformers.generation import logits_process as warpers

    def keep(logits: Any, *, temperature: float, top_k: int, top_p: float, min_p: float) -> Any:
        # `generate` converts to float32 first, and leaves out a warper that is off.
        scores = logits.float()
        for on, warper, value in (
            (temperature != 1, warpers.TemperatureLogitsWarper, temperature),
            (top_k > 0, warpers.TopKLogitsWarper, top_k),
            (top_p < 1, warpers.TopPLogitsWarper, top_p),
            (True, warpers.MinPLogitsWarper, min_p),
        ):
            scores = warper(value)(None, scores) if on else scores
        return scores

    return keep


ADAPTERS = (
    Adapter(
        "transformers",
        "keep-mask",
        _load,
        # It refuses temperature 0, so its greedy convention is never used.
        conventions={
            "order": "sequential",
            "top-k-ties": "all",
            "top-p-ties": "split",
            "greedy": "argmax",
            "temperature": "first",
        },
        domain={"params": "scalar", "temperature": "positive"},
    ),
)
