"""The measurements of a diff in words and tables, for the terminal and the page alike."""

import math
from collections.abc import Mapping, Sequence

from maskcheck.runner.results import Measurement


def setting(values: Mapping[str, float]) -> str:
    return " ".join(f"{name}={value:g}" for name, value in values.items()) or "the defaults"


def amount(measurement: Measurement, value: float) -> str:
    return f"{value:.3g}" if measurement.scale == "size" else f"{100 * value:.3g}%"


def rows(measurements: Sequence[Measurement]) -> list[tuple[str, ...]]:
    """A table with its head. Columns that would be empty are left out."""
    lines = [("setting", "measure", "mean", "p99", "worst", "range")]
    for one in measurements:
        tail = ("", "") if one.scale == "share" else (amount(one, one.p99), amount(one, one.worst))
        span = f"{one.span[0]:.4g} to {one.span[1]:.4g}" if one.scale == "ratio" else ""
        lines.append((setting(one.setting), one.name, amount(one, one.mean), *tail, span))
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    return list(zip(*columns, strict=True))


def legend(measurements: Sequence[Measurement]) -> list[str]:
    return list(dict.fromkeys(f"{one.name}: {one.words}" for one in measurements))


def worth_drawing(measurements: Sequence[Measurement]) -> list[Measurement]:
    """The contract's first measure, at each setting. The others follow from it, or are shares."""
    return [one for one in measurements if one.name == measurements[0].name]


def bin_label(measurement: Measurement, above: float, up_to: float) -> str:
    if not up_to:
        return "0"
    if up_to == math.inf:
        return f"over {amount(measurement, above)}"
    return f"{amount(measurement, above)} to {amount(measurement, up_to)}"
