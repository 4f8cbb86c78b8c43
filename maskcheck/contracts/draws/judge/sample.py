"""Judges a sampler's draws against the oracle, and says in words what is wrong."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from maskcheck.batch.axes import PRECISION
from maskcheck.batch.frequencies import dependent
from maskcheck.batch.numbers import number
from maskcheck.contracts.draws.call.sample import Draws
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.judge.distribution import Counts, judge_frequencies
from maskcheck.contracts.draws.strategy import coins
from maskcheck.contracts.masks.case import FILTERS, KeepMaskCase, is_off
from maskcheck.contracts.masks.conventions import for_oracle
from maskcheck.kit import Fault, Judgement, Property, Scope, Tested, impact
from maskcheck.oracle import sample as oracle
from maskcheck.oracle.keep_mask import PRECISIONS, Conventions, Params, Ranking

PROPERTIES = (
    Property("output", "The answer is one integer id for each row, on the logits' device."),
    Property(
        "input-unchanged", "No argument but the logits is written to.", impact=impact.SIDE_EFFECT
    ),
    Property(
        "support",
        "No token outside every right mask is drawn, nor an id out of range.",
        impact=impact.FORBIDDEN_TOKEN,
    ),
    Property("greedy", "At temperature 0 the token is a maximum.", needs=("temperature",)),
    Property("distribution", "Draws follow the renormalised softmax over a right mask."),
    Property("independent", "Draws are independent across rows, calls, seeds and positions."),
    Property(
        "seeded",
        "A row, its parameters, seed and position fix the token.",
        needs=("seeds",),
        impact=impact.UNSTABLE,
    ),
)


@functools.lru_cache(maxsize=1)
def _rankings(filters: KeepMaskCase, precision: str) -> list[Ranking]:
    """Kept, since a wrong answer is judged again under each convention."""
    # The oracle sorts for itself, but is several times quicker on a row that is in order.
    return [
        Ranking(row, filters.at("temperature", index), PRECISIONS[precision])
        for index, row in enumerate(np.sort(filters.logits.array).tolist())
    ]


def judge(case: SampleCase, draws: Draws, scope: Scope, under: Mapping[str, str]) -> Judgement:
    yield Tested("output")
    if draws.unreadable:
        yield Fault("output", draws.unreadable)
        return
    yield Fault("input-unchanged", draws.written) if draws.written else Tested("input-unchanged")
    if draws.asked_again:
        yield Fault("seeded", draws.moved) if draws.moved else Tested("seeded")

    filters = case.filters
    precision = PRECISION.working(filters.logits, scope)
    conventions = for_oracle(under)
    rankings = _rankings(filters, precision)
    pairs = draws.pairs
    if pairs and not _has_one_mask(rankings[0], filters.params(0), conventions):
        pairs = ()  # A tie that is split anew for each call would rightly link that call's draws.
    if any(pair.has_power for pair in pairs):
        yield Tested("independent")
    tied_together = dependent(pairs)
    if tied_together:
        sentence = f"Draws {_apart(tied_together.lag, case, scope)} are not independent."
        yield Fault("independent", sentence, (tied_together.show(),))

    for row, ranking in enumerate(rankings):
        for said in _judge_row(case, row, draws.counts[row], ranking, conventions):
            if not isinstance(said, Fault):
                yield said
            elif not (tied_together and said.property == "distribution"):
                # Dependent draws are no evidence about their distribution.
                yield _placed(said, row, case)


def _has_one_mask(ranking: Ranking, params: Params, conventions: Conventions) -> bool:
    if params.temperature == 0:
        return False
    right = oracle.support(ranking, params, conventions)
    return right.certain == right.possible


def _placed(fault: Fault, row: int, case: SampleCase) -> Fault:
    sentence = fault.sentence
    if case.rows > 1:
        sentence = f"Row {row}: {sentence[0].lower()}{sentence[1:]}"
    # A reader who tries the case with any other seed would see nothing wrong.
    notes = coins.explain(case.seed) if fault.property == "support" else ()
    return dataclasses.replace(fault, sentence=sentence, details=(*fault.details, *notes), row=row)


def _judge_row(
    case: SampleCase, row: int, counts: Counts, ranking: Ranking, conventions: Conventions
) -> Judgement:
    values, params = case.filters.logits.array[row], case.filters.params(row)
    yield Tested("support")

    def drawn(token: int) -> str:
        total = case.repeats * case.calls
        how_often = f" in {sum(counts[token]):,} of {total:,} draws" if total > 1 else ""
        return f"Token {token} was drawn{how_often}"

    for token in counts:
        if not 0 <= token < len(values):
            sentence = f"{drawn(token)}, but the ids end at {len(values) - 1}."
            yield Fault("support", sentence, kind="out-of-range")
            return
    lowest = min(counts, key=lambda token: values[token])
    logit = float(values[lowest])
    if logit == -math.inf:
        yield Fault("support", f"{drawn(lowest)}, but its logit is -inf.", kind="masked")
    elif params.temperature == 0:
        yield Tested("greedy")
        if logit < ranking.logits[oracle.greedy_choices(ranking) - 1]:
            below = f"its logit {number(logit)} is below the largest, {number(ranking.logits[0])}"
            yield Fault("greedy", f"{drawn(lowest)} at temperature 0, but {below}.")
    else:
        right = oracle.support(ranking, params, conventions)
        if logit < ranking.logits[right.possible - 1]:
            rank = 1 + int((values > logit).sum())
            leave = f"{_filters_on(params, len(values))} can leave only the top {right.possible}"
            yield Fault(
                "support", f"{drawn(lowest)}, but it ranks {rank}, and {leave}.", kind="cut"
            )
        elif case.calls > 1:
            yield from judge_frequencies(values, counts, ranking, right, case.batch)


def _filters_on(params: Params, width: int) -> str:
    on = [name for name in FILTERS if not is_off(name, getattr(params, name), width)]
    return " and ".join(f"{name} {number(getattr(params, name))}" for name in on)


def _apart(lag: int, case: SampleCase, scope: Scope) -> str:
    """What two draws that far apart have in common."""
    if "seeds" in scope.keywords:
        seeds, positions = divmod(lag, case.run)
        if 2 * positions > case.run:  # Most such pairs straddle one more seed.
            seeds, positions = seeds + 1, positions - case.run
        seed = f"seed + {seeds}" if seeds else "seed"
        position = f"position {'-' if positions < 0 else '+'} {abs(positions)}"
        return f"at (seed, position) and at ({seed}, {position if positions else 'position'})"
    if lag == case.batch:
        return "for the same row of two calls"
    return "for neighbouring rows" if lag == 1 else f"for rows that are {lag} apart"


def tags(case: SampleCase, draws: Draws) -> Iterator[str]:
    filters = case.filters
    yield filters.logits.dtype
    for tag, reached in (
        ("empty-batch", case.rows == 0),
        ("strided", filters.logits.gap),
        ("over-1000-rows", case.batch > 1000),
        ("over-100000-draws", case.draws > 100_000),
        ("real-vocabulary", filters.logits.width >= 32_000),
        ("greedy", 0 in filters.values("temperature")),
        ("mixed-parameters", len({filters.params(row) for row in range(case.rows)}) > 1),
    ):
        if reached:
            yield tag
