"""The score's baseline: what a careful conventional test feeds a sampler.

Gaussian float32 logits and random bitmasks, contiguous, on a fixed grid of shapes and parameters.
The oracle and the number of cases are the same as in a check; only the inputs differ.
"""

import dataclasses
import itertools
import random
from collections.abc import Callable
from typing import Any

from hypothesis import strategies as st

from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.numbers import exact
from maskcheck.contracts.bitmasks.case import (
    BitmaskApplyCase,
    BitmaskValidCase,
    BitRecipe,
    words_for,
)
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase
from maskcheck.kit import Stage
from maskcheck.runner.examiner import Examiner

SHAPES = ((1, 128), (4, 128), (8, 100), (1, 1000))
REAL_SHAPE, REAL_SHARE = (1, 32_000), 0.02
PARAMETERS = tuple(
    itertools.product((1.0, 0.7), (None, 1, 50), (None, 0.5, 0.9, 1.0), (None, None, 0.1))
)


def _logits(chance: random.Random, rows: int, width: int) -> Logits:
    return Logits(width, tuple(Recipe("gaussian", chance.getrandbits(32)) for _ in range(rows)))


def _keep_mask(chance: random.Random, rows: int, width: int) -> KeepMaskCase:
    temperature, k, p, min_p = chance.choice(PARAMETERS)
    logits = _logits(chance, rows, width)
    return KeepMaskCase(logits, exact(temperature), k, p and exact(p), min_p and exact(min_p))


def _sharded(chance: random.Random, rows: int, width: int) -> ShardedCase:
    return ShardedCase(_keep_mask(chance, rows, width), chunk_size=chance.choice((4, 32)))


def _valid(chance: random.Random, rows: int, width: int) -> BitmaskValidCase:
    fill: Any = chance.choice(("random", "random", "zeros"))
    return BitmaskValidCase(width, BitRecipe(fill, chance.getrandbits(32)))


def _apply(chance: random.Random, rows: int, width: int) -> BitmaskApplyCase:
    bitmask = tuple(BitRecipe("random", chance.getrandbits(32)) for _ in range(rows))
    indices = chance.choice((None, tuple(range(0, rows, 2))))
    return BitmaskApplyCase(_logits(chance, rows, width), words_for(width), bitmask, None, indices)


BUILDERS: dict[str, Callable[[random.Random, int, int], Any]] = {
    "keep-mask": _keep_mask,
    "sharded-keep-mask": _sharded,
    "bitmask-valid": _valid,
    "bitmask-apply": _apply,
}


def _stages(contract: str) -> list[Stage[Any]]:
    def cases(shapes: tuple[tuple[int, int], ...]) -> st.SearchStrategy[Any]:
        chances = st.binary(min_size=8, max_size=8).map(random.Random)
        return chances.map(lambda chance: BUILDERS[contract](chance, *chance.choice(shapes)))

    return [
        Stage("grid", cases(SHAPES), 1 - REAL_SHARE),
        Stage("real", cases((REAL_SHAPE,)), REAL_SHARE),
    ]


def conventional(examiner: Examiner) -> Examiner:
    """The same target, with these inputs in place of the stages, the probes and the aimed cases."""
    contract = examiner.contract
    cases = dataclasses.replace(
        contract.cases, stages=lambda scope: _stages(contract.name), aimed=lambda scope: ()
    )
    no_probes = dataclasses.replace(contract.conventions, probes=())
    # With no probes, open conventions would hide faults. The faulty targets follow the first.
    conventions = {key: option.values[:1] for key, option in no_probes.options.items()}
    plain = dataclasses.replace(contract, cases=cases, conventions=no_probes)
    return dataclasses.replace(examiner, contract=plain, conventions=conventions)
