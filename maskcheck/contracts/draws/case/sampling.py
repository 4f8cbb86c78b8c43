"""Logits from which plain sampling, with given parameters, gives a given row of probabilities.

A verifier that starts from logits is thus held to the same tiny model as any other, though each
request of a batch has parameters of its own.
"""

import functools
import itertools
import math
from collections.abc import Sequence

from maskcheck.batch.numbers import number, rounded
from maskcheck.contracts.masks.case import FILTERS
from maskcheck.contracts.masks.conventions import OPTIONS
from maskcheck.oracle.keep_mask import PRECISIONS, Conventions, Params, Ranking, right_cuts

Row = tuple[float, ...]

MAX_SETTINGS = 8
_TOP = 2.0
"""The best token's scaled logit. A row is not normalised, so taking it for log-probs shows."""
_DEPTHS = (0.25, 1.0, 2.0, 4.0)
"""How far below the last possible token, in nats, the impossible ones are tried."""
_EVERY_CONVENTION = [
    Conventions(order, top_p_ties=ties, temperature=temperature)
    for order, ties, temperature in itertools.product(
        *(OPTIONS[key].values for key in ("order", "top-p-ties", "temperature"))
    )
]


def check_settings(settings: Sequence[Params]) -> None:
    def is_valid(one: Params) -> bool:
        shares = (share for share in (one.top_p, one.min_p) if share is not None)
        has_top_k = one.top_k is None or 0 < one.top_k < 2**31
        return 0.01 <= one.temperature <= 100 and has_top_k and all(0 < x <= 1 for x in shares)

    if len(settings) > MAX_SETTINGS or not all(map(is_valid, settings)):
        raise ValueError(
            f"sampling should have up to {MAX_SETTINGS} settings, each with a temperature from "
            "0.01 to 100, a top_k above 0, and a top_p and min_p in (0, 1]"
        )


def show_setting(setting: Params) -> str:
    given = ((name, value) for name, value in vars(setting).items() if value is not None)
    return " ".join(f"{name} {number(value)}" for name, value in given)


def has_filters(setting: Params) -> bool:
    return any(getattr(setting, name) is not None for name in FILTERS)


def _logits(row: Row, temperature: float, depth: float) -> Row:
    least = min(filter(None, row))
    logs = [math.log(p) if p else math.log(least) - depth for p in row]
    scaled = [log - math.log(max(row)) + _TOP for log in logs]
    return tuple(rounded([temperature * x for x in scaled], "float32").tolist())


def _leaves_the_possible(row: Row, logits: Row, setting: Params) -> bool:
    ranking = Ranking(logits, setting.temperature, PRECISIONS["float32"])
    # A target is given 1 for no top_p, and even that may cut a token within rounding.
    given = Params(setting.temperature, setting.top_k, setting.top_p or 1.0, setting.min_p)
    possible = {sum(map(bool, row))}
    return all(right_cuts(ranking, given, one) == possible for one in _EVERY_CONVENTION)


@functools.lru_cache(maxsize=1024)
def can_give(row: Row, setting: Params) -> bool:
    """Whether the filters keep every possible token, in whichever order they are applied."""
    return _leaves_the_possible(row, _logits(row, setting.temperature, math.inf), setting)


@functools.lru_cache(maxsize=1024)
def logits_for(row: Row, setting: Params) -> Row:
    """An impossible token gets the highest logit that the filters are sure to cut, or else -inf."""
    if not sum(row) > 0:  # After an impossible draft, a row may allow nothing.
        return (-math.inf,) * len(row)
    for depth in _DEPTHS if has_filters(setting) and not all(row) else ():
        logits = _logits(row, setting.temperature, depth)
        if _leaves_the_possible(row, logits, setting):
            return logits
    return _logits(row, setting.temperature, math.inf)
