"""`truncation`: one side renormalises over the tokens that top-p, top-k or min-p keeps.

That raises every kept token by the same amount at one position, and never lowers one. It may also
leave two marks: exact zeros where one token is kept alone, and -inf for a token that is dropped.
"""

import math

import numpy as np

from maskcheck.gap.batch import IMPOSSIBLE, Batch, Side
from maskcheck.gap.causes import patterns, rounding, statistics
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.causes.statistics import CERTAIN, Odds
from maskcheck.gap.rows import Floats, Ints

_LEAST_ALONE = math.log(0.2)
_MOST_ALONE, _MOST_ALONE_IN_BFLOAT16 = math.log(0.997), math.log(0.988)
"""A token that is likelier than this may get an exact 0 from rounding, with no mask."""
_FEWEST_ALONE = 3
_LIKELIEST_DROPPED = math.log(0.6)
"""A mask keeps the likeliest token. The margin above one half is for a tie that noise turns."""
_UNDERFLOW = -15.0
"""Below this, the log of a float16 softmax is -inf with no mask."""
_MOST_NOISE_UNMARKED = 0.22
"""In nats. In more noise than this, top-k cannot be told from a penalty."""
_MOST_LIFT = 5.0
"""In nats. It would take a mask that keeps less than 1% of the probability."""

_CHECK = (
    "`maskcheck diff keep-mask TRAINER ROLLOUT` shows where two masks differ, and `maskcheck check "
    "keep-mask FILE.py:FUNCTION` tests one."
)
_FIXES = {
    Side.ROLLOUT: (
        "Sample with top-p 1 and no top-k or min-p, and mind that a model's generation config may "
        "set them. Or have the rollout return its mask, and apply that in the trainer. " + _CHECK
    ),
    Side.TRAINER: (
        "Have the rollout return its mask and its log-probs from after the mask, and apply that "
        "mask in the trainer. Or use no top-p, top-k or min-p on either side. " + _CHECK
    ),
}


def truncation(batch: Batch, index: Ints, odds: Odds) -> Diagnosis | None:
    if not len(index):
        return None
    for side in Side:
        if evidence := _evidence(batch, index, odds, side):
            return Diagnosis(Cause.TRUNCATION, evidence, _FIXES[side])
    return None


def _evidence(batch: Batch, index: Ints, odds: Odds, side: Side) -> tuple[str, ...]:
    """That `side` truncates. Empty if there is none, or if something speaks against it."""
    own, other = batch.side(side)[index], batch.side(side.other)[index]
    sign = 1 if side is Side.TRAINER else -1
    lean = sign * rounding.lean(odds)
    alone, dropped = _kept_alone(own, other), _dropped(batch, side)
    both_truncate = statistics.has_cliff(own) and statistics.has_cliff(other)
    has_mark = len(alone) > 0 or dropped > (0 if both_truncate else 1)

    if lean < 0 or not (lean > 0 or has_mark):
        return ()
    if np.count_nonzero(~batch.finite) > dropped + _dropped(batch, side.other):
        return ()
    if not _only_raises(own, other, odds, has_mark=has_mark):
        return ()
    if both_truncate and _favours_likelier(odds, sign):
        return ()
    if not has_mark and (
        not _is_like_top_k(odds, sign) or any(patterns.penalised(batch, index, 0))
    ):
        return ()

    evidence = []
    if lean or len(alone):
        lift = float((own - other).mean())
        evidence.append(
            f"The {side.value}'s log-probs are higher by {lift:.2g} nats on average, for unlikely "
            "tokens too, and are lower by no more than noise. That is a renormalisation over about "
            f"{math.exp(-max(lift, 0)):.1%} of the probability."
        )
    if len(alone):
        evidence.append(
            f"It gives probability 1 to {len(alone):,} tokens that {side.other} gives as little as "
            f"{math.exp(alone.min()):.2f}, as top-p or min-p does when it keeps one token."
        )
    if dropped:
        evidence.append(
            f"The {side.value} gives probability 0 to {dropped:,} of the sampled tokens, and to "
            "no likely one. So its mask is not the one that they were sampled under."
        )
    return tuple(evidence)


def _kept_alone(own: Floats, other: Floats) -> Floats:
    """The other side's log-probs of the tokens that this side seems to keep alone."""
    in_bfloat16 = not (own.astype(np.float32).view(np.uint32) & 0xFFFF).any()
    telling = other < (_MOST_ALONE_IN_BFLOAT16 if in_bfloat16 else _MOST_ALONE)
    zero = own > CERTAIN
    alone, none = other[zero & telling], other[:0]
    if len(alone) < _FEWEST_ALONE or alone.min() < _LEAST_ALONE:
        return none
    if rounding.grid(own) or not statistics.has_cliff(own):
        return none
    # A mask keeps every token alone that is likely enough, and not just some.
    if zero[telling & (other >= np.quantile(alone, 0.25))].mean() < 0.7:
        return none
    # If both sides use the same top-p, only a few tokens at its edge differ.
    shared = np.count_nonzero(zero & (other > CERTAIN))
    return none if statistics.has_cliff(other) and len(alone) <= shared / 4 else alone


def _dropped(batch: Batch, side: Side) -> int:
    """How many tokens get -inf from this side, if a mask would account for them all."""
    dropped = batch.side(side) <= IMPOSSIBLE
    others = batch.side(side.other)[dropped]
    if not len(others) or not _UNDERFLOW < others.max() < _LIKELIEST_DROPPED:
        return 0
    is_a_ban = batch.tokens is not None and len(others) > 2 and np.ptp(batch.tokens[dropped]) == 0
    return 0 if is_a_ban else len(others)


def _only_raises(own: Floats, other: Floats, odds: Odds, *, has_mark: bool) -> bool:
    """The tokens that are lowered show the noise, so they must pass for rounding."""
    lifts = own - other
    if rounding.are_too_many(lifts > _MOST_LIFT, len(lifts)):
        return False
    lowered = -lifts[(own < rounding.UNCERTAIN) & (lifts < 0)]
    if not len(lowered):
        return True
    noise = float(lowered.mean())
    if rounding.are_too_many(lowered > rounding.outlier_bound(noise), len(lifts)):
        return False
    if has_mark:
        return noise <= rounding.LARGEST
    return noise <= rounding.SMALL or (
        noise <= _MOST_NOISE_UNMARKED and not rounding.is_scattered(odds)
    )


def _favours_likelier(odds: Odds, sign: int) -> bool:
    """Under the same top-p, a lower temperature keeps more tokens alone too. But it does this."""
    unlikely = odds.level < 0
    tilt = statistics.slope(odds.level[unlikely], sign * odds.gap[unlikely])
    return tilt.value > 0 and tilt.exceeds(rounding.MOST_TILT, sureness=3)


def _is_like_top_k(odds: Odds, sign: int) -> bool:
    """Top-k leaves no mark, so the gap must have its shape."""
    lifts = sign * odds.gap
    # It takes most from a flat distribution, so it raises unlikely tokens most. An offset does not.
    unlikely, likely = (
        odds.level <= np.quantile(odds.level, 0.3),
        odds.level > np.median(odds.level),
    )
    tail, head = (
        statistics.mean(lifts[unlikely], odds.weights[unlikely]),
        statistics.mean(lifts[likely]),
    )
    if tail.value - head.value < 2 * math.hypot(tail.error, head.error):
        return False
    # A lower temperature does most to the odds of near-certain tokens.
    if statistics.mean(sign * odds.change[odds.level > 2.5]).value > 2 * tail.value:
        return False
    return not _is_a_multiple(odds, lifts)


def _is_a_multiple(odds: Odds, lifts: Floats) -> bool:
    """A change of base, or a division after the softmax, adds one share of every log-prob."""
    shares = (lifts / np.logaddexp(0, -odds.level))[np.argsort(odds.level)]
    medians = [np.median(third) for third in np.array_split(shares, 3)]
    # Top-k adds unequal shares, but not by much. Few tokens may seem as unequal by chance.
    return bool(min(medians) > (0.84 if len(shares) >= 400 else 0.5) * max(medians))
