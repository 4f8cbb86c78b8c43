"""A sequential test of frequency, for draws that each have a distribution of their own."""

import math


class Evidence:
    """Tests whether an event happens as often as it should, when its chance differs from draw to
    draw and may depend on the draws before.

    For each tilt, the likelihood ratio of the tilted chances to the true ones has a mean of at most
    1. By Ville's inequality, it ever reaches x with a probability of at most 1 / x.
    """

    FALSE_ALARM = 1e-11
    _TILTS = (0.7, 2.0, 6.0, -0.7, -2.0, -6.0)
    _ENOUGH = math.log(len(_TILTS) / FALSE_ALARM)

    def __init__(self) -> None:
        self.draws = self.hits = 0
        self.expected = 0.0
        self._log_means = [0.0] * len(self._TILTS)

    def add(self, happened: bool, least: float, most: float) -> None:
        self.draws += 1
        self.hits += happened
        self.expected += (least + most) / 2 if least else most
        for index, tilt in enumerate(self._TILTS):
            chance = most if tilt > 0 else least
            self._log_means[index] += math.log1p(chance * math.expm1(tilt))

    def _rejects(self, hits: int) -> bool:
        ratios = zip(self._TILTS, self._log_means, strict=True)
        return any(tilt * hits - log_mean > self._ENOUGH for tilt, log_mean in ratios)

    @property
    def is_wrong(self) -> bool:
        return self._rejects(self.hits)

    @property
    def could_be_wrong(self) -> bool:
        """Whether there were draws enough for any result to count."""
        return self._rejects(self.draws) or self._rejects(0)
