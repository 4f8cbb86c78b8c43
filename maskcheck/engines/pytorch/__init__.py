"""torch.multinomial, which most samplers end in, and the head that fused ones replace."""

from typing import Any

from maskcheck.kit import Adapter, Engine, Target, as_target


def _multinomial() -> Target:
    import torch

    def sample(probs: torch.Tensor, *, generator: Any) -> torch.Tensor:
        return as_target(torch.multinomial)(probs, 1, generator=generator)

    return sample


def _unfused_head() -> Target:
    import torch

    def head(hidden: Any, weight: Any, tokens: Any, *, temperature: float, bias: Any) -> Any:
        logits = as_target(torch.nn.functional.linear)(hidden, weight, bias)
        policy: Any = as_target(torch.distributions.Categorical)(
            logits=logits.float() / temperature
        )
        return policy.log_prob(tokens), policy.entropy()

    return head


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
        Adapter(
            "torch-unfused",
            "linear-log-probs",
            _unfused_head,
            path="linear and then Categorical, on the whole of the logits",
            domain={"params": "scalar", "shape": "any"},
            effort=0.3,
            default=True,
        ),
    ),
)
