"""`temperature`: one side's log-odds are a multiple of the other's.

Dividing the logits by a temperature scales the lead of a token over its rivals. So the log-odds of
the two sides lie along a line whose slope is the ratio of their temperatures. The line is not
exact, since the rivals of each token are spread differently.
"""

import math
from dataclasses import dataclass

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.causes import rounding, statistics
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.causes.statistics import Odds
from maskcheck.gap.rows import Bools, Ints

_FEWEST_TOKENS = 24
_TIGHT = 0.5
"""The share of the changes' variance that the line must account for, unless they are small."""
_STEEP, _TIGHT_IF_STEEP = 0.6, 0.7
"""Two unrelated sides give a steep line too, but a loose one."""
_SMALL_SCATTER = 0.35
_MOST_BEND = 2.2
"""How many times as steep one half of the line may be as the other."""
_CROSSING = (-9.0, 0.75)
"""The log-odds at which the sides agree. It is about minus the entropy of the token's rivals."""
_LEVEL_SHARE = 0.25
"""Rows are level if they have less than this share of the others' tilt."""
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class _Line:
    tilt: float
    crossing: float
    fit: float
    scatter: float

    @property
    def sharper(self) -> Side:
        return Side.TRAINER if self.tilt > 0 else Side.ROLLOUT

    @property
    def ratio(self) -> float:
        """The higher temperature over the lower."""
        return (2 + abs(self.tilt)) / (2 - abs(self.tilt))


def temperature(batch: Batch, index: Ints, odds: Odds) -> Diagnosis | None:
    if not (line := _line(odds)):
        return None
    may_truncate = any(statistics.has_cliff(batch.side(side)[index]) for side in Side)
    if may_truncate and not _tilts_unlikely_tokens(odds, line):
        return None
    which_rows: tuple[str, ...] = ()
    if _some_rows_are_level(odds, line):
        # A line through all the rows would give a temperature that none of them has.
        rows = _tilted_rows(odds, line, np.ones(len(odds.row), bool))
        if not (line := _line(Odds.of(batch, index[np.isin(batch.row[index], rows)]))):
            return None
        listed = ", ".join(map(str, rows[:_ROWS_SHOWN])) + ", ..." * (len(rows) > _ROWS_SHOWN)
        which_rows = (
            f"That holds in {len(rows):,} of the {len(np.unique(batch.row)):,} rows ({listed}), "
            "and not in the others. See whether each request's own temperature reaches both sides.",
        )
    sharper, flatter, ratio = line.sharper, line.sharper.other, line.ratio
    evidence = (
        f"The {sharper.value}'s log-odds are {ratio:.2f} times {flatter}'s, for likely and "
        f"unlikely tokens alike. That line accounts for {line.fit:.0%} of their difference.",
        f"So {sharper} uses the lower temperature: about {1 / ratio:.2f} if {flatter} uses 1, or 1 "
        f"if {flatter} uses about {ratio:.2f}.",
        *which_rows,
    )
    fix = (
        "Divide the logits by the sampling temperature on both sides, and only once. vLLM reports "
        "log-probs from before the temperature unless `logprobs_mode` is `processed_logprobs`. "
        "`maskcheck check log-probs FILE.py:FUNCTION` tests either side's function."
    )
    return Diagnosis(Cause.TEMPERATURE, evidence, fix)


def _line(odds: Odds) -> _Line | None:
    level, change = odds.level, odds.change
    tilt = statistics.slope(level, change)
    if (
        len(level) < _FEWEST_TOKENS
        or not tilt.exceeds(rounding.MOST_TILT)
        or abs(tilt.value) >= 1.9
    ):
        return None
    crossing = float(level.mean() - change.mean() / tilt.value)
    scatter = float((change - tilt.value * (level - crossing)).std())
    line = _Line(tilt.value, crossing, float(1 - scatter**2 / change.var()), scatter)

    is_tight = line.fit >= (_TIGHT_IF_STEEP if abs(line.tilt) > _STEEP else _TIGHT)
    is_faint = line.scatter <= _SMALL_SCATTER and _shows_at_both_ends(odds, line)
    if not (is_tight or is_faint) or not _CROSSING[0] <= crossing <= _CROSSING[1]:
        return None
    return line if _is_straight(odds, line) and _is_a_softmax(odds, line) else None


def _tilted_rows(odds: Odds, line: _Line, among: Bools) -> Ints:
    """The rows whose tokens `among` lie nearer to a tilted line than to a level one."""
    rows, row = np.unique(odds.row[among], return_inverse=True)
    distance = odds.level[among] - line.crossing
    rise = np.bincount(row, distance * odds.change[among] / line.tilt)
    spread = np.bincount(row, distance**2)
    # The line is diluted by the level rows, so the cut is half of what the steeper ones show.
    steeper = rise >= spread
    cut = rise[steeper].sum() / spread[steeper].sum() / 2 if steeper.any() else 0.5
    tilted: Ints = rows[rise > cut * spread]
    return tilted


def _some_rows_are_level(odds: Odds, line: _Line) -> bool:
    """Every other token sorts the rows, and the rest test that, since noise would sort them too."""
    sorts = np.arange(len(odds.row)) % 2 == 0
    is_tilted = np.isin(odds.row, _tilted_rows(odds, line, sorts))
    tilted, level = (
        statistics.slope(odds.level[tests], odds.change[tests])
        for tests in (~sorts & is_tilted, ~sorts & ~is_tilted)
    )
    apart = statistics.Estimate(tilted.value - level.value, math.hypot(tilted.error, level.error))
    return apart.exceeds() and abs(level.value) < _LEVEL_SHARE * abs(tilted.value)


def _shows_at_both_ends(odds: Odds, line: _Line) -> bool:
    """A penalty gives a loose line too, since it is the likely tokens that repeat."""
    likely = odds.level > np.median(odds.level)
    tilts = [statistics.slope(odds.level[half], odds.change[half]) for half in (likely, ~likely)]
    return all(tilt.exceeds(abs(line.tilt) / 2, sureness=3) for tilt in tilts)


def _is_straight(odds: Odds, line: _Line) -> bool:
    """A penalty, a mask or a change of base tilts one end only."""
    for likely in (odds.level > np.median(odds.level), odds.level > 0):
        for half in (likely, ~likely):
            tilt = statistics.slope(odds.level[half], odds.change[half])
            share, doubt = tilt.value / line.tilt, 2 * tilt.error / abs(line.tilt)
            if share + doubt < 1 / _MOST_BEND or share - doubt > _MOST_BEND:
                return False
    return True


def _tilts_unlikely_tokens(odds: Odds, line: _Line) -> bool:
    """Top-p steepens the log-odds of likely tokens too. But it raises all unlikely ones alike."""
    unlikely = odds.level < 0.5
    tilt = statistics.slope(odds.level[unlikely], odds.gap[unlikely])
    return tilt.exceeds(abs(line.tilt) / 3, sureness=3) and tilt.value * line.tilt > 0


def _is_a_softmax(odds: Odds, line: _Line) -> bool:
    """What the sharper side takes from unlikely tokens, it gives to likely ones.

    Wrong labels, and log-probs that were scaled after the softmax, only take.
    """
    return bool(np.mean(odds.gap * line.tilt > 0) >= 0.1)
