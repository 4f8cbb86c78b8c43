"""Compares the counts of one row's tokens with the oracle's probabilities."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.frequencies import (
    MOST_IN_SUBSETS,
    Frequency,
    FrequencyPicture,
    detectable,
    rejected,
    subsets,
)
from maskcheck.batch.numbers import excerpt
from maskcheck.contracts.draws.judge.power import at_batch_size, at_width
from maskcheck.kit import Fault, Judgement, Power, Tested, impact
from maskcheck.oracle.keep_mask import Ranking
from maskcheck.oracle.sample import Support, chance_range

Counts = Mapping[int, tuple[int, int]]

USEFUL_POWER = 0.35
"""A row whose draws could show no smaller distortion has not exercised the property."""
_RANK_EDGES = (1, 2, 4, 16, 64, 1024, 16_384)
_GROUPS, _SINGLES = 8, 32


@dataclass(frozen=True)
class _Grouping:
    """A way to sort the possible tokens into groups, and the sets of groups to test."""

    labels: Sequence[str]
    group_of: NDArray[np.intp]
    sets: NDArray[np.bool_]


def judge_frequencies(
    values: NDArray[np.float32], counts: Counts, ranking: Ranking, right: Support, batch: int
) -> Judgement:
    """For a row all of whose drawn tokens are possible."""
    if right.possible == 1:
        return
    tokens = np.flatnonzero(values >= ranking.logits[right.possible - 1])
    logits = values[tokens].astype(np.float64)
    weights = np.exp((logits - ranking.logits[0]) / ranking.temperature)
    is_certain = logits >= ranking.logits[right.certain - 1] if right.certain else False
    hits = np.zeros((2, len(tokens)))
    hits[:, np.searchsorted(tokens, list(counts))] = np.transpose(list(counts.values()))
    half = int(hits[0].sum())

    widest_range = 0.0
    for grouping in _groupings(tokens, logits):
        # One line each for the two halves' hits, the certain weight and the possible weight.
        by_group = np.array(
            [
                np.bincount(grouping.group_of, amounts, len(grouping.labels))
                for amounts in (*hits, weights * is_certain, weights)
            ],
            np.float64,
        )
        by_set = by_group @ grouping.sets.T
        least, most = np.transpose([chance_range(right, *pair) for pair in by_set[2:].T.tolist()])
        found = rejected(by_set[:2].astype(np.int64), half, least, most)
        if found:
            # Of the smallest sets that are rejected, the clearest.
            worst = min(found, key=lambda index: grouping.sets[index].sum())
            yield _fault(grouping, grouping.sets[worst], by_group, right, 2 * half)
            return
        widest_range = max(widest_range, float((most - least).max()))

    size = detectable(half) + widest_range
    if len(tokens) <= MOST_IN_SUBSETS:
        yield from at_batch_size("distribution", size, batch)
        if size <= USEFUL_POWER:
            sentence = (
                f"distribution would have caught a distortion of {size:.2g} in total variation, "
                f"on its rows of up to {MOST_IN_SUBSETS} tokens with {2 * half:,} draws"
            )
            yield Tested("distribution", power=Power(size, sentence))
    elif len(tokens) == len(values):
        yield from at_width("distribution", size, len(values))


def _groupings(tokens: NDArray[np.intp], logits: NDArray[np.float64]) -> Iterator[_Grouping]:
    count = len(tokens)
    if count <= MOST_IN_SUBSETS:
        yield _Grouping([f"token {token}" for token in tokens], np.arange(count), subsets(count))
        return
    order = np.argsort(-logits, kind="stable")
    ranks = np.empty(count, np.intp)
    ranks[order] = np.arange(count)
    best = [f"token {token}" for token in tokens[order[:_SINGLES]]]
    singles = np.eye(len(best), len(best) + 1, dtype=bool)
    yield _Grouping([*best, "the other tokens"], np.minimum(ranks, len(best)), singles)
    # A cut that is off by one loses the last token.
    labels = ["the other tokens", f"token {tokens[order[-1]]}"]
    yield _Grouping(labels, (ranks == count - 1).astype(np.intp), np.array([[False, True]]))

    # Rare tokens are pooled: by rank, as a fault in the noise hits them, and by place in the row,
    # as a fault in a kernel's blocks or lanes does.
    edges = [0, *(edge for edge in _RANK_EDGES if edge < count), count]
    labels = [f"ranks {first + 1} to {last}" for first, last in pairwise(edges)]
    yield _Grouping(labels, np.searchsorted(edges, ranks, "right") - 1, subsets(len(labels)))
    block = int(tokens[-1]) // _GROUPS + 1
    labels = [f"ids {n * block} to {(n + 1) * block - 1}" for n in range(_GROUPS)]
    yield _Grouping(labels, tokens // block, subsets(_GROUPS))
    labels = [f"ids {n} mod {_GROUPS}" for n in range(_GROUPS)]
    yield _Grouping(labels, tokens % _GROUPS, subsets(_GROUPS))


def _fault(
    grouping: _Grouping,
    members: NDArray[np.bool_],
    by_group: NDArray[np.float64],
    right: Support,
    draws: int,
) -> Fault:
    def frequency(label: str, amounts: NDArray[np.float64], wrong: bool) -> Frequency:
        first, second, certain, possible = amounts.tolist()
        share = (first + second) / draws
        return Frequency(label, share, *chance_range(right, certain, possible), wrong)

    names = [label for label, member in zip(grouping.labels, members, strict=True) if member]
    whole = frequency(names[0] if len(names) == 1 else excerpt(names), by_group @ members, True)
    lines = [
        frequency(label, amounts, bool(member))
        for index, (label, amounts, member) in enumerate(
            zip(grouping.labels, by_group.T, members, strict=True)
        )
        if member or index < MOST_IN_SUBSETS
    ]
    return Fault(
        "distribution",
        f"The share of {whole.label} in {draws:,} draws was {whole.drawn:.4g}, "
        f"but it should be {whole.expected()}.",
        ("The first half of the draws showed it, and the second half confirmed it.",),
        picture=FrequencyPicture(tuple(lines), f"Shares of {draws:,} draws."),
        impact=impact.misplaced_mass(whole.excess),
    )
