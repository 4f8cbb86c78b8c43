"""Judges the randomness of requests: what a seed must repeat, and what chance must not."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from maskcheck.contracts.samplers.call.outcome import Draw, Served, Session
from maskcheck.contracts.samplers.case import Request
from maskcheck.contracts.samplers.judge.requests import Follower
from maskcheck.kit import Fault, Tested
from maskcheck.oracle.evidence import Evidence


class Located(NamedTuple):
    """A fault, the draw of the batch at which it shows, and the sessions that show it."""

    fault: Fault
    draw: Draw
    sessions: tuple[Session, ...]


def judge_seeds(served: Served, followers: Mapping[int, Follower]) -> Iterator[Located | Tested]:
    for request, alone in served.alone.items():
        history = followers[request].history
        in_batch = [draw.token for draw, _ in history]
        by_itself = [draw.token for draw in alone.draws()]
        comparisons = [("seeded", in_batch, alone, "in the batch, but {} alone")]
        if request in served.unbroken:
            # Where the batch has gone its own way, the oracle has not followed the request alone.
            shared = by_itself[: _length_in_common(in_batch, by_itself)]
            words = "after a preemption, but {} without one"
            comparisons.append(("preemption", shared, served.unbroken[request], words))

        for name, tokens, other, words in comparisons:
            others = [draw.token for draw in other.draws()]
            compared = history[: min(len(tokens), len(others))]
            if any(len(right.possible) > 1 and right.is_clear for _, right in compared):
                yield Tested(name)
            place = _length_in_common(tokens, others)
            # Where rounding decides which tokens are kept, or their order, either draw is right.
            if place < len(compared) and history[place][1].is_clear:
                draw = history[place][0]
                sentence = (
                    f"Request {request} has a seed. At output position {draw.length} it gave "
                    f"token {draw.token} {words.format(others[place])}."
                )
                first = served.batch if other is alone else alone
                yield Located(Fault(name, sentence), draw, (first, other))


def _length_in_common(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def judge_chance(batch: Session, followers: Mapping[int, Follower]) -> Iterator[Located | Tested]:
    unseeded: dict[Request, list[Follower]] = defaultdict(list)
    for follower in followers.values():
        if follower.request.temperature and follower.history:
            yield from _frequency(batch, [follower])
            if follower.request.seed is None:
                unseeded[follower.request].append(follower)
    for alike in unseeded.values():
        said = [one for pair in itertools.pairwise(alike) for one in _independence(batch, *pair)]
        yield from said
        # Only independent draws can be counted together.
        if len(alike) > 1 and not any(isinstance(one, Located) for one in said):
            yield from _frequency(batch, alike)


def _frequency(batch: Session, alike: Sequence[Follower]) -> Iterator[Located | Tested]:
    history = [entry for follower in alike for entry in follower.history]
    evidence = Evidence()
    for draw, right in history:
        evidence.add(draw.token == right.ranked[0], *right.chance_of_likeliest)
    if evidence.could_be_wrong:
        yield Tested("frequencies")
    if evidence.is_wrong:
        last = max((draw for draw, _ in history), key=lambda draw: (draw.call, draw.row))
        others = f", with the {len(alike) - 1} like it," if alike[1:] else ""
        sentence = (
            f"Request {last.request}{others} drew its likeliest token {evidence.hits} times in "
            f"{evidence.draws}, where about {evidence.expected:.0f} are expected."
        )
        yield Located(Fault("frequencies", sentence), last, (batch,))


def _independence(batch: Session, one: Follower, other: Follower) -> Iterator[Located | Tested]:
    """Whatever the earlier of two draws gave, the later repeats it no more often than it gives its
    own likeliest token."""
    evidence = Evidence()
    pairs = list(zip(one.history, other.history, strict=False))
    for pair in pairs:
        (earlier, _), (later, right) = sorted(pair, key=lambda entry: entry[0][:2])
        evidence.add(earlier.token == later.token, 0.0, right.chance_of_likeliest[1])
    if evidence.could_be_wrong:
        yield Tested("independent")
    if evidence.is_wrong:
        sentence = (
            f"Requests {earlier.request} and {later.request} are alike and have no seed. They gave "
            f"the same token {evidence.hits} times in {evidence.draws}, where at most about "
            f"{evidence.expected:.0f} are expected."
        )
        yield Located(Fault("independent", sentence), later, (batch,))
