"""What became of the texts that a target was offered."""

from dataclasses import dataclass
from typing import Literal

from maskcheck.oracle.json_schema import Place

End = Literal["finished", "blocked", "dead-end", "rejected", "special", "masked"]


@dataclass(frozen=True)
class Attempt:
    """What became of one text.

    It is `finished` if a stop token is allowed after it, and `blocked` if the masks go no further
    than `reached`. The other ends are faults whatever the schema: no token is allowed there, an
    allowed token is `rejected`, a `special` one is allowed, or one is `masked` though its bytes
    are allowed as other tokens.
    """

    text: bytes
    end: End
    reached: int
    token: int | None = None


@dataclass(frozen=True)
class Outcome:
    schema: str
    """What the matcher was built from: the case's schema, less the places in `refused`."""
    attempts: tuple[Attempt, ...] = ()
    refusal: str = ""
    """Why the target refused the case's schema, if it did."""
    refused: tuple[Place, ...] = ()
    """For a user's schema: the constraints without which the target takes it."""
    ran_out_of_time: bool = False
