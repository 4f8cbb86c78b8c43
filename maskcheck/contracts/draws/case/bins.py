"""Spreads each column of a tiny model over a bin of a real vocabulary's tokens.

Within a bin, the target and the draft model share out the mass alike. So p / q is that of the
tiny models, and what the oracle says of a column holds for its bin.
"""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.logits import noise

Binning = Literal["ranks", "blocks"]
MOST_BINS, LEAST_WIDTH = 3, 1024
_BLOCK_RATIO = 20
WORDS = {
    "ranks": "scattered tokens that weigh 1 / rank, from the best few to the long tail",
    "blocks": f"a run of equal tokens, each run about 1/{_BLOCK_RATIO} as long as the one before",
}


@dataclass(frozen=True)
class Bins:
    members: tuple[NDArray[np.int64], ...]
    """The tokens of each bin."""
    bin_of: NDArray[np.int64]
    share: NDArray[np.float64]
    """For each token, its part of its bin's mass."""

    def draw(self, chosen: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
        """A token from each of the chosen bins. Padding stays."""
        tokens = chosen.copy()
        for index, members in enumerate(self.members):
            here = chosen == index
            tokens[here] = rng.choice(members, int(here.sum()), p=self.share[members])
        return tokens


@functools.lru_cache(maxsize=2)
def bins_of(binning: Binning, width: int, count: int) -> Bins:
    if binning == "ranks":
        order, weights = np.argsort(noise(0, width)), 1 / np.arange(1, width + 1)
        edges = [round(width ** (index / count)) for index in range(1, count)]
    else:
        order, weights = np.arange(width), np.ones(width)
        edges = [width - width // _BLOCK_RATIO**index for index in range(1, count)]
    members = tuple(np.split(order, edges))
    bin_of, share = np.empty(width, np.int64), np.empty(width)
    for index, (tokens, own) in enumerate(zip(members, np.split(weights, edges), strict=True)):
        bin_of[tokens], share[tokens] = index, own / own.sum()
    return Bins(members, bin_of, share)
