"""Works out a verifier's distribution exactly, by finding the thresholds of its coins.

For one tuple of drafts, the coins form a cube, and each answer comes from a box within it: a range
of each coin. The sweep takes a corner of what is unexplored, finds how far that corner's answer
reaches along each coin, and goes on with the rest. It does not assume which coin decides what.

A correct verifier need not work in boxes, and may toss coins of its own. So the sweep tests both,
and gives up if either test fails. Statistics then judge that verifier.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import numpy as np

from maskcheck.contracts.draws.call.outcome import Seen, Verified
from maskcheck.contracts.draws.call.verifier import Requests, Verifier
from maskcheck.contracts.draws.case.speculative import SpeculativeCase, Swept, probabilities
from maskcheck.oracle.speculative import Tokens, drafts_law

T = TypeVar("T")
Point = tuple[int, ...]
"""A cell of the grid for each coin."""
Box = tuple[Point, Point]
"""Its lowest and its highest corner, both inside."""
Search = Generator[list[Point], list[Tokens], T]
"""Yields points, and is sent their answers. So many searches can share each call."""

_SCAN = 32


def most_answers(case: SpeculativeCase) -> int:
    """For one tuple of drafts: any token, after any number of drafts."""
    return (case.k + 1) * case.tokens


def sweep(
    make: Callable[[SpeculativeCase, Sequence[Tokens]], Verifier],
    case: SpeculativeCase,
    plan: Swept,
) -> Verified:
    chance = np.random.default_rng([case.seed, 0x5EE9])
    if not _follows_its_uniforms(make, case, chance):
        return Verified()
    laws = (drafts_law(case.draft_model, case.parents[:count]) for count in plan.num_drafts)
    menu = [drafts for law in laws for drafts in law]
    verifier, cells = make(case, menu), 1 << plan.bits

    def ask(choices: list[int], points: list[Point]) -> list[Tokens]:
        # The middle of a cell is exact in float32, and is never an extreme coin.
        return _answers(verifier, choices, (np.array(points) + 0.5) / cells, chance)

    searches = [_boxes(case, plan, chance) for _ in menu]
    seen = []
    for drafts, boxes in zip(menu, _run_together(searches, ask), strict=True):
        if boxes is None:
            return Verified()
        shares = Counter[Tokens]()
        for answer, (low, high) in boxes:
            shares[answer] += math.prod(b - a + 1 for a, b in zip(low, high, strict=True))
        whole = cells ** (case.k + 1)
        seen += [Seen(drafts, answer, chance=share / whole) for answer, share in shares.items()]
    return Verified(tuple(seen), exact=True)


def _answers(
    verifier: Verifier, choices: Sequence[int], uniforms: Any, chance: np.random.Generator
) -> list[Tokens]:
    count = len(choices)
    requests = Requests(
        choices=np.array(choices, np.int64),
        turns=np.array(choices, np.int64),
        uniforms=np.asarray(uniforms, np.float32),
        seeds=chance.integers(2**31, size=count),  # A target that leans on them must show it.
        positions=np.zeros(count, np.int64),
        greedy=np.zeros(count, bool),
    )
    return list(map(tuple, verifier.ask(requests).tolist()))


def _follows_its_uniforms(
    make: Callable[[SpeculativeCase, Sequence[Tokens]], Verifier],
    case: SpeculativeCase,
    chance: np.random.Generator,
) -> bool:
    """Whether the answers come in unbroken runs as the last coin rises, on a row of 8 tokens.

    They do not if the target has coins of its own, hashes the uniforms, or uses an alias table.
    A sweep of a lopsided row could miss all of those.
    """
    target, draft = probabilities((3, 5, 3, 6, 4, 3, 5, 4)), probabilities((7, 1, 1, 1, 1, 1, 1, 1))
    plain = case.but(
        target=(target,),
        draft=(draft,),
        parents=(-1,),
        plan=Swept((1,), 1, 1),
        width=None,
        ids=None,
        sampling=(),
    )
    verifier = make(plain, [(0,)])
    for first_coin in (0.03, 0.9):  # The draft is accepted, and then rejected.
        jitter = chance.random(_SCAN) / 1024
        uniforms = np.stack([first_coin + jitter, np.arange(_SCAN) / _SCAN + jitter], axis=1)
        answers = _answers(verifier, [0] * _SCAN, uniforms, chance)
        if len(list(itertools.groupby(answers))) > len(set(answers)):
            return False
    return True


def _run_together(
    searches: Sequence[Search[T]], ask: Callable[[list[int], list[Point]], list[Tokens]]
) -> list[T]:
    results: dict[int, T] = {}
    waiting = {index: next(search) for index, search in enumerate(searches)}
    while waiting:
        choices = [index for index, points in waiting.items() for _ in points]
        answers = iter(ask(choices, [point for points in waiting.values() for point in points]))
        for index, points in list(waiting.items()):
            try:
                waiting[index] = searches[index].send([next(answers) for _ in points])
            except StopIteration as finished:
                results[index] = finished.value
                del waiting[index]
    return [results[index] for index in range(len(searches))]


def _boxes(
    case: SpeculativeCase, plan: Swept, chance: np.random.Generator
) -> Search[list[tuple[Tokens, Box]] | None]:
    """Cuts the cube into boxes of one answer each. None if the answers do not come in boxes."""
    coins = case.k + 1
    unexplored: list[Box] = [((0,) * coins, ((1 << plan.bits) - 1,) * coins)]
    found: list[tuple[Tokens, Box]] = []
    while unexplored:
        if len(found) > 2 * most_answers(case):
            return None
        low, high = unexplored.pop()
        answer, *at_far_ends = yield [low, *(_moved(low, n, high[n]) for n in range(coins))]
        reach = high
        for coin in range(coins):
            if at_far_ends[coin] != answer:
                last = yield from _last_cell(low, coin, high[coin], answer, plan.bits_per_call)
                unexplored.append((_moved(low, coin, last + 1), reach))
                reach = _moved(reach, coin, last)
        found.append((answer, (low, reach)))

    # Only the edges at each box's lowest corner have been seen. Try its far corner and its inside.
    expected, points = [], []
    for answer, (low, high) in found:
        inside = chance.integers(low, high, (2 ** (plan.bits_per_call - 1), coins), endpoint=True)
        points += [high, *map(tuple, inside.tolist())]
        expected += [answer] * (1 + len(inside))
    return found if (yield points) == expected else None


def _moved(point: Point, coin: int, cell: int) -> Point:
    return (*point[:coin], cell, *point[coin + 1 :])


def _last_cell(start: Point, coin: int, beyond: int, answer: Tokens, bits: int) -> Search[int]:
    """How far along a coin the answer at `start` reaches. At `beyond` the answer is another."""
    last = start[coin]
    while beyond - last > 1:
        step = -((last - beyond) // 2**bits)
        cells = range(last + step, beyond, step)
        answers = yield [_moved(start, coin, cell) for cell in cells]
        for cell, there in zip(cells, answers, strict=True):
            if there != answer:
                beyond = cell
                break
            last = cell
    return last
