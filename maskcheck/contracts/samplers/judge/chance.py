"""Judges the randomness of requests: what a seed must repeat, and what chance must not."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from maskcheck.contracts.samplers.call.outcome import Admitted, Draw, Served, Session
from maskcheck.contracts.samplers.case import Request
from maskcheck.contracts.samplers.judge.requests import Follower
from maskcheck.kit import Fault, Tested
from maskcheck.oracle.evidence import Evidence
from maskcheck.oracle.next_token import NextToken

_Judged = tuple[Draw, NextToken]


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
    drawing = [one for one in followers.values() if one.request.temperature and one.history]
    for follower in drawing:
        said = list(_frequency(batch, [follower]))
        yield from said
        # A request that keeps to too few tokens repeats itself as well, which is no second fault.
        if not _has_fault(said):
            yield from _between_steps(batch, follower)
        # For a seeded request, `preemption` says more.
        if not _has_fault(said) and follower.request.seed is None:
            yield from _between_admissions(batch, follower)
    for alike in _alike_but_for_their_coins(drawing):
        said = [
            one for pair in itertools.pairwise(alike) for one in _between_requests(batch, *pair)
        ]
        yield from said
        # Only independent draws can be counted together.
        if len(alike) > 1 and not _has_fault(said):
            yield from _frequency(batch, alike)


def _has_fault(said: Iterable[Located | Tested]) -> bool:
    return any(isinstance(one, Located) for one in said)


def _alike_but_for_their_coins(followers: Iterable[Follower]) -> Iterator[list[Follower]]:
    """In a group, none has a seed, or each has another.

    The two kinds are not mixed, since the global generator may have been given a request's seed.
    """
    unseeded: dict[Request, list[Follower]] = defaultdict(list)
    by_seed: dict[Request, dict[int, Follower]] = defaultdict(dict)
    for follower in followers:
        request = follower.request
        if request.seed is None:
            unseeded[request].append(follower)
        else:
            by_seed[request.without("seed")].setdefault(request.seed, follower)
    yield from unseeded.values()
    yield from (list(group.values()) for group in by_seed.values())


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


def _between_steps(batch: Session, follower: Follower) -> Iterator[Located | Tested]:
    history = follower.history
    opening = f"Request {history[0][0].request} repeated its last token"
    yield from _independence(batch, list(itertools.pairwise(history)), opening)


def _between_admissions(batch: Session, follower: Follower) -> Iterator[Located | Tested]:
    request = follower.history[0][0].request
    admissions = [
        index
        for index, call in enumerate(batch.calls)
        if isinstance(call, Admitted) and call.request == request
    ]
    stays = itertools.groupby(follower.history, lambda one: bisect.bisect(admissions, one[0].call))
    opening = f"Request {request} has no seed. After a preemption, it replayed its tokens"
    for before, after in itertools.pairwise(list(stay) for _, stay in stays):
        yield from _independence(batch, list(zip(before, after, strict=False)), opening)


def _between_requests(batch: Session, one: Follower, other: Follower) -> Iterator[Located | Tested]:
    names = " and ".join(str(each.history[0][0].request) for each in (one, other))
    is_seeded = one.request.seed is not None
    alike = f"Requests {names} are alike " + (
        "but for their seeds" if is_seeded else "and have no seed"
    )
    comparisons = [(one.history, other.history, "They gave the same token")]
    if is_seeded:  # Under `seed + position`, the next seed has the same coins, a step apart.
        apart = "One step apart, they gave the same token"
        comparisons += [(one.history[1:], other.history, apart)]
        comparisons += [(one.history, other.history[1:], apart)]
    for first, second, words in comparisons:
        pairs = list(zip(first, second, strict=False))
        yield from _independence(batch, pairs, f"{alike}. {words}")


def _independence(
    batch: Session, pairs: Sequence[tuple[_Judged, _Judged]], opening: str
) -> Iterator[Located | Tested]:
    """Whatever the earlier of two draws gave, the later repeats it no more often than it gives its
    own likeliest token."""
    evidence = Evidence()
    for pair in pairs:
        (earlier, _), (later, right) = sorted(pair, key=lambda entry: entry[0][:2])
        evidence.add(earlier.token == later.token, 0.0, right.chance_of_likeliest[1])
    if evidence.could_be_wrong:
        yield Tested("independent")
    if evidence.is_wrong:
        sentence = (
            f"{opening} {evidence.hits} times in {evidence.draws}, where at most about "
            f"{evidence.expected:.0f} are expected."
        )
        yield Located(Fault("independent", sentence), later, (batch,))
