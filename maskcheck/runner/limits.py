"""Bounds on what a diff measures, for CI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from maskcheck.errors import CannotCheck, unknown
from maskcheck.model.contract import AnyContract
from maskcheck.runner.results import Measurement

_STATISTICS = ("mean", "p99", "worst")


@dataclass(frozen=True)
class Limit:
    """It must hold at every setting."""

    name: str
    """A measure, with a statistic after a dot unless it is a share."""
    most: float

    def among(self, measurements: Sequence[Measurement]) -> list[Measurement]:
        return [one for one in measurements if one.name == self.name.partition(".")[0]]

    def figure(self, measurement: Measurement) -> float:
        return float(getattr(measurement, self.name.partition(".")[2] or "mean"))


def read_limits(contract: AnyContract, given: Mapping[str, float]) -> tuple[Limit, ...]:
    names = []
    for measure in contract.comparison.measures if contract.comparison else ():
        with_statistics = [f"{measure.name}.{statistic}" for statistic in _STATISTICS]
        names += [measure.name] if measure.scale == "share" else with_statistics
    for name, most in given.items():
        if not names:
            raise CannotCheck(f"{contract.name} has no measure to limit")
        if name not in names:
            raise unknown("limit", name, names)
        if not most >= 0:
            raise CannotCheck(f"the limit on {name} must be 0 or more, not {most:g}")
    return tuple(Limit(name, most) for name, most in sorted(given.items()))
