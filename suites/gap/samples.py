"""Real log-probs of SmolLM2-135M-Instruct in bfloat16, cut from what `benchmarks.gap` records.

`rollout/` is cached decoding, and `trainer/` is one forward pass. The rest of a name is the view
that `benchmarks/gap/record.py` defines.
"""

from pathlib import Path

import numpy as np

PLAIN, TOP_P, TOP_K = (
    dict(np.load(Path(__file__).with_name(f"sampled{suffix}.npz")))
    for suffix in ("", "_top_p", "_top_k")
)
"""Sampled at temperature 0.7; at 0.7 with top-p 0.9; and at 1 with top-k 20."""

MASK, TOKENS = PLAIN["mask"], PLAIN["tokens"]
ROLLOUT, TRAINER = PLAIN["rollout/full"], PLAIN["trainer/full"]

LENGTHS = np.array([96, 40, 71, 96, 12, 55, 83, 64])
RAGGED_MASK = MASK & (np.arange(96) < LENGTHS[:, None])


def ragged(array):
    return [row[counted] for row, counted in zip(array, RAGGED_MASK, strict=True)]
