"""A whole sampling step: the state that `Sampler` keeps, and what a back end does with it."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor

from maskcheck.fast._step.state import State


class Stepper(Protocol):
    """Each back end has a class of this name. It is made once for a sampler."""

    def __init__(self, state: State) -> None: ...

    def step(self, slots: Sequence[int] | Tensor, logits: Tensor) -> Tensor:
        """A token for each row, as int64 on the state's device. The logits are left alone.

        `slots` names a different slot for each row. As a tensor it is contiguous int64 on that
        device, and a row whose slot is out of range is padding. `logits` has at least one row, any
        strides and any of the three dtypes. For each row, in float32:

        1. A listed token's logit gets its bias and penalties, as in `apply_penalties_inplace`.
        2. These tokens are banned: those that `allowed` leaves out, the stop tokens before
           `MIN_TOKENS`, and each word token that is both `REACHED` and `LAST`.
        3. The token is the one that `sample_tokens` gives for the slot's filters, `SEED` and
           `POSITION`. Padding, and a row with no token left, give -1 and change no state.
        4. `POSITION` grows by 1. If the slot is `PENALISED`, the token is counted, and listed if it
           is new. A word token is now `REACHED` if it is `FIRST`, or if the one before it was
           `REACHED` and is the drawn token.
        """
