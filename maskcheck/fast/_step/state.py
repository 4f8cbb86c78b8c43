"""What a sampler knows of its requests: tensors of fixed shape, with a row for each slot.

A step reads and updates them where they are, so it needs nothing from the host.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag

import torch

from maskcheck.fast._arguments import Array
from maskcheck.fast._tensors import to_device

MOST_WORD_TOKENS = 4096
"""The tokens of all of a request's bad words together."""
UNSEEN = -1
"""The count of a token that is listed only for its bias. One that is only in the prompt has 0."""


class Number(IntEnum):
    """The columns of `State.numbers`. The first four are those of `Filters.table`."""

    TEMPERATURE = 0
    """0 for a greedy request, whose filters are then off."""
    TOP_K = 1
    """0 is off."""
    TOP_P = 2
    MIN_P = 3
    REPETITION = 4
    FREQUENCY = 5
    PRESENCE = 6


class Integer(IntEnum):
    """The columns of `State.integers`."""

    SEED = 0
    """An unseeded request gets a random one when it is admitted."""
    POSITION = 1
    """The length of the output so far. With the seed, it gives the step's coin."""
    MIN_TOKENS = 2
    LISTED = 3
    """How many columns of the slot's `listed_*` rows are in use."""
    WORD_TOKENS = 4
    """How many columns of the slot's `word_*` rows are in use."""
    RESTRICTED = 5
    """1 if the slot's row of `allowed` applies."""
    PENALISED = 6
    """1 if a penalty is on. Otherwise the history is not listed."""


class Word(IntFlag):
    """What is known of one token of a bad word. These flags stand in for the output's history."""

    FIRST = 1
    LAST = 2
    REACHED = 4
    """The output ends with all the tokens that come before this one in its word."""


@dataclass(frozen=True)
class Request:
    """The start of one slot's row of each table of `State`, on the host."""

    numbers: Array
    integers: Array
    listed_tokens: Array
    listed_counts: Array
    listed_biases: Array
    word_tokens: Array
    word_flags: Array
    allowed: Array


class State:
    """The tensors are contiguous, and are never replaced. Columns not in use hold anything."""

    def __init__(
        self, vocab: int, slots: int, stop_tokens: Sequence[int], device: torch.device
    ) -> None:
        def table(columns: int, dtype: torch.dtype) -> torch.Tensor:
            return torch.empty((slots, columns), dtype=dtype, device=device)

        self.vocab, self.slots = vocab, slots
        # A tensor that was made in inference mode could not be changed outside it.
        with torch.inference_mode(False):
            self.stop_tokens = torch.tensor(stop_tokens, dtype=torch.int32, device=device)
            self.numbers = table(len(Number), torch.float64).zero_()
            self.numbers[:, Number.TOP_P] = 1  # A slot that was never used is then valid.
            self.integers = table(len(Integer), torch.int64).zero_()
            # Each token with a bias or a penalty is listed once, in any order, so there is always
            # room. On a CPU, the pages that no request has reached take no memory.
            self.listed_tokens = table(vocab, torch.int32)
            self.listed_counts = table(vocab, torch.int32)
            self.listed_biases = table(vocab, torch.float32)
            # The bad words, one after another.
            self.word_tokens = table(MOST_WORD_TOKENS, torch.int32)
            self.word_flags = table(MOST_WORD_TOKENS, torch.uint8)
            # A token bitmask of the allowed ids, and of what a grammar allows next.
            self.allowed = table(-(-vocab // 32), torch.int32)
        self.device = self.numbers.device

    def __getstate__(self) -> dict[str, object]:
        """`multiprocessing` moves the tensors that it sends into shared memory. A kernel holds the
        addresses of these, so it is given copies."""
        with torch.inference_mode(False):
            return {
                name: held.clone() if isinstance(held, torch.Tensor) else held
                for name, held in vars(self).items()
            }

    def write(self, slot: int, request: Request) -> None:
        for name, values in vars(request).items():
            if len(values):
                own = getattr(self, name)[slot, : len(values)]
                own.copy_(to_device(torch.from_numpy(values), own))
