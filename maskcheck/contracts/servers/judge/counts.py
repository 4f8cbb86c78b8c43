"""Whether tokens came as often as they should.

docs/reference/contracts/server.md states the bound on false alarms.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from maskcheck.contracts.servers.judge.expected import Step
from maskcheck.contracts.servers.reply import quoted
from maskcheck.kit import frequencies
from maskcheck.kit.frequencies import Frequency, FrequencyPicture

Half = Sequence[tuple[Step, str]]
"""The draws of half of the rounds. Each is a token that its step allows."""

_FEWEST_DRAWS = 8
_BINS, _BRACKETS = 8, 20


@dataclass(frozen=True)
class Miscount:
    sentence: str
    excess: float
    picture: FrequencyPicture | None = None


def _usable(draws: int) -> int:
    """Keeps three binary digits. How often a state comes up is itself random, so the bound on
    false alarms must cover every number that this can give."""
    spare_digits = max(0, draws.bit_length() - 3)
    return draws >> spare_digits << spare_digits


def by_step(halves: Sequence[Half]) -> Iterator[tuple[Step, list[list[int]]]]:
    """The places drawn at each step that came up often. They are independent draws."""
    drawn: dict[Step, list[list[int]]] = defaultdict(lambda: [[], []])
    for index, half in enumerate(halves):
        for step, token in half:
            drawn[step][index].append(step.places[token])
    for step, places in drawn.items():
        if min(map(len, places)) >= _FEWEST_DRAWS and len(step.draw.possible) > 1:
            yield step, [half[: _usable(len(half))] for half in places]


def at_one_step(step: Step, halves: Sequence[Sequence[int]]) -> Miscount | None:
    """Tests every set of tokens. A wide row's tokens are put in bins by rank."""
    kept = step.draw.ranked[: len(step.draw.possible)]
    bins = [part.tolist() for part in np.array_split(kept, min(_BINS, len(kept)))]
    by_place = np.array([np.bincount(half, minlength=len(step.tokens)) for half in halves])
    counts = np.transpose([by_place[:, places].sum(axis=1) for places in bins])
    sets = frequencies.subsets(len(bins))
    ranges = step.draw.chances(bins, sets.tolist())
    draws = counts.sum(axis=1, keepdims=True)
    wrong = frequencies.rejected(counts @ sets.T, draws, *np.transpose(ranges))
    if not wrong:
        return None

    def frequency(event: int) -> Frequency:
        members = [places for places, is_in in zip(bins, sets[event], strict=True) if is_in]
        share = float((counts @ sets[event]).sum() / draws.sum())
        label = " or ".join(_label(step, places) for places in members)
        return Frequency(label, share, *ranges[event], wrong=event in wrong)

    # The sets of one bin come first, and are the easiest to read.
    clearest = frequency(next((event for event in wrong if event < len(bins)), wrong[0]))
    where = f"After {quoted(step.after)}, " if step.after else ""
    picture = FrequencyPicture(tuple(map(frequency, range(len(bins)))), f"{draws.sum():,} draws")
    return _miscount(where, clearest, int(draws.sum()), picture)


def _label(step: Step, places: Sequence[int]) -> str:
    first, last = (quoted(step.tokens[place]) for place in (places[0], places[-1]))
    return first if len(places) == 1 else f"{first} to {last}"


def across_steps(halves: Sequence[Half]) -> Miscount | None:
    """Under a frequency penalty no state comes up twice. So steps are put in brackets by the
    chance of their likeliest token, and that token must come as often as its bracket says."""
    hits: dict[int, list[list[bool]]] = defaultdict(lambda: [[], []])
    for index, half in enumerate(halves):
        for step, token in half:
            least, most = step.draw.chance_of_the_best
            bracket = min(int(least * _BRACKETS), _BRACKETS - 1)
            if most <= (bracket + 1) / _BRACKETS:
                hits[bracket][index].append(step.places[token] == step.draw.ranked[0])
    for bracket, both in hits.items():
        used = [half[: _usable(len(half))] for half in both]
        if min(map(len, used)) < _FEWEST_DRAWS:
            continue
        least, most = bracket / _BRACKETS, (bracket + 1) / _BRACKETS
        counts, draws = [[sum(half)] for half in used], [[len(half)] for half in used]
        if frequencies.rejected(counts, draws, least, most):
            total = sum(map(len, used))
            best = Frequency("the likeliest token", sum(map(sum, used)) / total, least, most)
            return _miscount("", best, total, None)
    return None


def _miscount(where: str, one: Frequency, draws: int, picture: FrequencyPicture | None) -> Miscount:
    came = f"{one.label} has a share of {one.drawn:.3g} in {draws:,} draws"
    words = f"{came}, and should have {one.expected()}."
    return Miscount(where + words if where else words[0].upper() + words[1:], one.excess, picture)
