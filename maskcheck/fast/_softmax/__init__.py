"""Log-probs and entropy, from three passes over the logits that each back end supplies.

A token's power is `(logit - top) * slope`, where `top` is the row's highest kept logit and `slope`
is `log2(e) / temperature`. Its weight is `2 ** power`. Weights are summed as integers, so that a
sum does not depend on its order, on the batch or on the number of ranks.
"""

from typing import Protocol

from torch import Tensor

LOWEST_POWER = -127.0
"""Powers are raised to this, where a weight is exactly 0. So 0 * -inf never arises."""
ROUNDER = 1.5 * 2**23 + 127
"""Added to a power, it leaves the nearest integer in the low bits, with float32's exponent bias."""


class Passes(Protocol):
    """`logits` and `keep` are `[rows, width]` with any strides. The rest are contiguous."""

    def find_top(self, logits: Tensor, keep: Tensor | None, top: Tensor) -> None:
        """Writes each row's highest kept logit: -inf if there is none, and +inf for a NaN."""

    def add_up(
        self,
        logits: Tensor,
        keep: Tensor | None,
        top: Tensor,
        slope: Tensor,
        bits: int,
        sums: Tensor,
    ) -> None:
        """Writes sums in int64, where 1 counts as `2 ** bits`.

        `sums[:, 0]` is of the weights, and `sums[:, 1]`, if it exists, of `weight * -power`.
        """

    def write_gradient(
        self,
        logits: Tensor,
        keep: Tensor | None,
        top: Tensor,
        slope: Tensor,
        factor: Tensor,
        shift: Tensor | None,
        gradient: Tensor,
    ) -> None:
        """Writes `weight * factor`, or with a shift, `weight * (power + shift) * factor`."""
