"""torch.multinomial, the draw that most samplers end in."""

from typing import Any

from maskcheck.kit import Adapter, Engine, Target, as_target


def _multinomial() -> Target:
    import torch

    def sample(probs: torch.Tensor, *, generator: Any) -> torch.Tensor:
        return as_target(torch.multinomial)(probs, 1, generator=generator)

    return sample


ENGINE = Engine(
    package="torch",
    adapters=(
        Adapter(
            "torch-multinomial",
            "sample",
            _multinomial,
            # It has no filters, so none of these is ever used.
            conventions={
                "order": "sequential",
                "top-k-ties": "all",
                "top-p-ties": "split",
                "greedy": "argmax",
                "temperature": "first",
            },
            domain={"input": "probabilities", "power": "0.01"},
            effort=0.3,
        ),
    ),
)
