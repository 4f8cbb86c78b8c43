"""How much goes into the two costliest kinds of case. Their time depends on the work for each
token, which the timing of `power` does not show."""

from collections.abc import Mapping
from typing import ClassVar

from maskcheck.batch.axis import Axis
from maskcheck.contracts.draws.axes.power import DRAWS, NONE, POWER
from maskcheck.kit import AUTO, Scope

FEWEST_WIDE_DRAWS = 96
_WIDE_SECONDS, _LONGEST_WIDE_SECONDS = 0.8, 10.0
"""What the largest case at a real vocabulary may take, and what it may with the fewest draws."""
_MASKED_SECONDS, _SEEDED_MASKED_SECONDS = 6.0, 1.0
"""A target with seeds gets less, since the usual hashes of a seed have aimed cases."""
_NIGHTLY_FACTOR = 8


class _Effort(Axis):
    amounts: ClassVar[Mapping[str, int]]
    """What each value stands for, the largest first."""

    def most_within(self, seconds: float, seconds_each: float, scope: Scope) -> str:
        seconds *= _NIGHTLY_FACTOR if scope.is_nightly else 1
        fitting = (value for value, n in self.amounts.items() if n * seconds_each <= seconds)
        return next(fitting, NONE)


class WideDraws(_Effort):
    key = "wide-draws"
    amounts: ClassVar = {str(draws): draws for draws in (2048, 1024, 512, 256, FEWEST_WIDE_DRAWS)}
    values = (
        (AUTO, "a row of a real vocabulary gets as many draws as the target's speed allows"),
        *((value, "") for value in amounts),
        (NONE, ""),
    )

    def draws(self, scope: Scope) -> int:
        if POWER.is_none(scope) or self.of(scope) == NONE:
            return 0
        if self.of(scope) != AUTO:
            return self.amounts[self.of(scope)]
        # The target was not timed, so that a pinned power gives the same cases on every machine.
        if POWER.is_greatest(scope):
            return 512
        return FEWEST_WIDE_DRAWS if POWER.most_draws(scope) >= DRAWS["0.08"] else 0

    def affordable(self, seconds_a_draw: float, scope: Scope) -> str:
        value = self.most_within(_WIDE_SECONDS, seconds_a_draw, scope)
        # The fewest draws still show a gross fault, which is worth a longer wait.
        is_bearable = self.most_within(_LONGEST_WIDE_SECONDS, seconds_a_draw, scope) != NONE
        return str(FEWEST_WIDE_DRAWS) if value == NONE and is_bearable else value

    def note(self, value: str) -> str:
        too_slow = "it is too slow for its distribution to be tested at a real vocabulary"
        return too_slow if value == NONE else ""


class MaskedDraws(_Effort):
    """No seed was mined for a generator of the target's own, so its rare values must be waited
    for. One that comes 3 times in 10^8 is missed once in 10,000 checks at the largest value."""

    key = "masked-draws"
    amounts: ClassVar = {f"{n}M": n * 10**6 for n in (320, 160, 80, 40, 20)}
    values = (
        (
            AUTO,
            "the target's speed decides how many masked tokens get a random number, if it "
            "does not use torch's own generator",
        ),
        *((value, "") for value in amounts),
        (NONE, ""),
    )

    def tokens(self, scope: Scope) -> int:
        return 0 if POWER.is_none(scope) else self.amounts.get(self.of(scope), 0)

    def affordable(self, seconds_a_token: float | None, scope: Scope) -> str:
        """`seconds_a_token` is None if the target was not timed."""
        has_seeds = "seeds" in scope.keywords
        if seconds_a_token is None:
            return NONE if has_seeds else max(self.amounts, key=self.amounts.__getitem__)
        seconds = _SEEDED_MASKED_SECONDS if has_seeds else _MASKED_SECONDS
        return self.most_within(seconds, seconds_a_token, scope)

    def note(self, value: str) -> str:
        is_whole = self.amounts.get(value) == max(self.amounts.values())
        return "" if is_whole else "the search for rare values of its own generator was cut short"


WIDE_DRAWS, MASKED_DRAWS = WideDraws(), MaskedDraws()
