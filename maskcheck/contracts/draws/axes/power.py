"""The smallest distortion to look for. It sets the number of draws, so speed limits it."""

from collections.abc import Callable, Iterator

from maskcheck.batch.axes import ARRAYS
from maskcheck.batch.axis import Axis
from maskcheck.contracts.draws.case.limits import BATCH_SIZES, calls_for
from maskcheck.kit import AUTO, CannotCheck, Scope

DRAWS = {"0.01": 512_000, "0.02": 128_000, "0.04": 32_000, "0.08": 8000, "0.16": 2000, "0.32": 500}
"""The draws that catch a distortion of each size, in total variation."""
NONE = "none"
TIMED_CALLS = 4
"""The fastest of these counts, so neither compiling nor a busy machine hides a quick target."""
_DRAWS_WITHOUT_POWER = 16
_TIMED_BATCHES = (2, 16, 128, 1024, 8192)
_TIMED_BATCHES_IF_EACH_COMPILES = (128, 8192)
_SLOW_CALL, _LARGEST_CASE = 0.05, 4.0
"""Seconds: past the first no larger batch is timed, and the largest case may take the second."""
_IF_UNKNOWN = "0.08"
_FEW_BATCH_SIZES = (1, 3, 129)
_SMALL_BATCH = 16
"""A smaller batch takes many calls for its draws, so it gets a quarter of them."""

Timer = Callable[[int], float | None]
"""The seconds that a batch of this size takes. None if the target gave no answer."""


class Power(Axis):
    key = "power"
    values = (
        (
            AUTO,
            "the check detects the smallest distortion, in total variation, that the target's "
            "speed allows",
        ),
        *((distortion, "") for distortion in DRAWS),
        (NONE, "no distribution is tested"),
    )

    def is_none(self, scope: Scope) -> bool:
        return self.of(scope) == NONE

    def is_greatest(self, scope: Scope) -> bool:
        return self.most_draws(scope) == max(DRAWS.values())

    def most_draws(self, scope: Scope) -> int:
        if self.is_none(scope):
            return _DRAWS_WITHOUT_POWER
        return DRAWS.get(self.of(scope), max(DRAWS.values()))

    def at_each_batch_size(self, scope: Scope) -> Iterator[tuple[int, int]]:
        """Each batch size that the target has time for, and the number of calls to make at it."""
        most = self.most_draws(scope)
        draws = max(DRAWS["0.32"], min(DRAWS["0.16"], most // 64))
        keeps_to_few = ARRAYS.compiles_each_shape(scope) and not scope.is_nightly
        for batch in _FEW_BATCH_SIZES if keeps_to_few else BATCH_SIZES:
            if 8 * batch <= most and not self.is_none(scope):
                yield batch, calls_for(draws // 4 if batch < _SMALL_BATCH else draws, batch)

    def affordable(self, timer: Timer, needed_for: str, scope: Scope) -> str:
        """The value that the target has time for. `needed_for` is what must be tested, if any."""
        rate = _draws_a_second(timer, scope)
        if rate is None:  # The search is about to report why, or the time budget is short.
            return _IF_UNKNOWN
        for distortion, draws in DRAWS.items():
            if draws <= rate * _LARGEST_CASE:
                return distortion
        if not needed_for:
            return NONE
        raise CannotCheck(
            f"the target makes only about {rate:.2g} draws a second, "
            f"too few to test {needed_for}.\n"
            f"Add --domain power={NONE} to check the other properties, or wait for "
            f"--domain power={distortion}, whose largest cases take {draws} draws each."
        )


def _draws_a_second(timer: Timer, scope: Scope) -> float | None:
    fastest = None
    compiles = ARRAYS.compiles_each_shape(scope)
    for batch in _TIMED_BATCHES_IF_EACH_COMPILES if compiles else _TIMED_BATCHES:
        if not scope.has_time_to_tune:
            return None  # The rate of a small batch would make it seem slow.
        seconds = timer(batch)
        if not seconds:
            break
        fastest = max(fastest or 0, batch / seconds)
        if seconds > _SLOW_CALL:
            break
    return fastest


POWER = Power()
