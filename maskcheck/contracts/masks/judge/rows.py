"""Judges the rows of a keep mask against the oracle, and says in words what is wrong."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import PRECISION
from maskcheck.batch.numbers import excerpt, number
from maskcheck.contracts.masks.case import FILTERS, KeepMaskCase, Mask, is_off
from maskcheck.contracts.masks.conventions import for_oracle
from maskcheck.contracts.masks.judge.picture import MassPicture
from maskcheck.kit import Fault, Judgement, Property, Scope, Tested, impact
from maskcheck.oracle import keep_mask as oracle
from maskcheck.oracle.keep_mask import Params, Ranking

_BARS = 32
"""The tokens in a picture, around the first wrong one."""
PROPERTIES = (
    Property("neg-inf", "A token at -inf is never kept.", impact=impact.FORBIDDEN_TOKEN),
    Property("non-empty", "Every row keeps a token.", impact=impact.DEAD_REQUEST),
    Property("ranking", "No dropped token outranks a kept one."),
    Property("off", "With every filter off, every finite token is kept."),
    Property("greedy", "Temperature 0 gives the greedy mask.", needs=("temperature",)),
    Property("top-k", "top_k keeps the k best tokens.", needs=("top_k",)),
    Property(
        "top-p",
        "top_p keeps the fewest best tokens whose probabilities reach it.",
        needs=("top_p",),
    ),
    Property(
        "min-p",
        "min_p keeps the tokens with at least that share of the top token's probability.",
        needs=("min_p",),
    ),
    Property("combined", "Several filters apply in one order, the same for every case."),
    Property("top-p-one", "top_p=1 drops nothing at all.", needs=("top_p",), strict=True),
)


@functools.lru_cache(maxsize=1)
def _rankings(case: KeepMaskCase, precision: str) -> list[Ranking]:
    """A ranking for each row. Rows that repeat another, at its temperature, share its ranking."""

    @functools.cache
    def ranking(row: int, temperature: float) -> Ranking:
        # The oracle sorts for itself, but is several times quicker on a row that is in order.
        ascending = np.sort(case.logits.array[row])
        logits = ascending[ascending > -math.inf][::-1].tolist()
        return Ranking(logits, temperature, oracle.PRECISIONS[precision])

    firsts = case.logits.first_of_its_kind
    return [ranking(first, case.at("temperature", row)) for row, first in enumerate(firsts)]


def rankings(case: KeepMaskCase, scope: Scope) -> list[Ranking]:
    return _rankings(case, PRECISION.working(case.logits, scope))


def judge_rows(
    case: KeepMaskCase, kept: Mask, rows: Iterable[int], scope: Scope, under: Mapping[str, str]
) -> Judgement:
    conventions = for_oracle(under)
    ranked = rankings(case, scope)
    told: set[tuple[str, str]] = set()
    judged: set[tuple[Ranking, Params, bytes]] = set()
    for row in rows:
        values, params = case.logits.array[row], case.params(row)
        # A large batch repeats a few rows. The same answer to the same row needs judging once.
        answered = ranked[row], params, kept[row].tobytes()
        if answered in judged:
            continue
        judged.add(answered)
        yield _tested(values, kept[row], ranked[row], params)
        cuts = oracle.right_cuts(ranked[row], params, conventions)
        filtered = ranked[row].as_filtered(conventions)
        for name, kind, sentence in _faults(values, kept[row], ranked[row], params, cuts, filtered):
            if case.rows > 1:
                sentence = f"Row {row}: {sentence[0].lower()}{sentence[1:]}"
            if (name, kind) in told and case.rows > 8:  # Only the first of a kind is ever shown.
                yield Fault(name, sentence, kind=kind, row=row)
                continue
            told.add((name, kind))
            right = {ranked[row].count} if name == "top-p-one" else cuts
            details, picture, wrong_mass = _evidence(values, kept[row], ranked[row], right)
            # These two are worse than any amount of probability.
            harm = None if name in ("neg-inf", "non-empty") else impact.misplaced_mass(wrong_mass)
            yield Fault(name, sentence, (details,), kind, row, picture, harm)


def _deciding(params: Params, width: int) -> str:
    """The property that answers for how many tokens a row keeps."""
    on = [name for name in FILTERS if not is_off(name, getattr(params, name), width)]
    if params.temperature == 0:
        return "greedy"
    if len(on) > 1:
        return "combined"
    return on[0].replace("_", "-") if on else "off"


def _tested(values: NDArray[np.float32], kept: Mask, row: Ranking, params: Params) -> Tested:
    """The properties that one row could have broken."""
    names = ["non-empty"]
    if row.count < len(values):
        names.append("neg-inf")
    if kept.any():
        deciding = _deciding(params, len(values))
        names.append(deciding)
        if row.count > 1:
            names.append("ranking")
        if deciding == "off" and params.top_p == 1:
            names.append("top-p-one")
    return Tested(*names)


def _faults(
    values: NDArray[np.float32],
    kept: Mask,
    row: Ranking,
    params: Params,
    cuts: set[int],
    filtered: Ranking,
) -> Iterator[tuple[str, str, str]]:
    """(property, kind, sentence) for each way in which one row's mask is wrong."""
    finite = values > -math.inf
    if (banned := kept & ~finite).any():
        yield "neg-inf", "", f"Token {banned.argmax()} was kept, but its logit is -inf."
    kept = kept & finite
    count = int(kept.sum())
    if count == 0:
        yield "non-empty", "", "No token was kept, so nothing can be sampled."
        return
    worst = int(np.where(kept, values, math.inf).argmin())
    best = int(np.where(kept, -math.inf, values).argmax())
    if count < row.count and filtered.outranks(float(values[best]), float(values[worst])):
        high, low = (f"{token} (logit {number(float(values[token]))})" for token in (best, worst))
        yield "ranking", "", f"Token {high} was dropped, but token {low} was kept."
        return
    name = _deciding(params, len(values))
    if count not in cuts:
        too_few = count < max(cuts)
        token = f"Token {best} was dropped" if too_few else f"Token {worst} was kept"
        why = _why(name, filtered, params, count, too_few, cuts)
        direction = "too-few" if too_few else "too-many"
        kind = "" if name in ("combined", "greedy") else direction
        yield name, kind, f"{token}, but {why}."
    elif name == "off" and count < min(oracle.overflow_cuts(row)):
        yield "top-p-one", "", f"Token {best} was dropped, but top_p is 1."


def _why(name: str, row: Ranking, params: Params, count: int, too_few: bool, cuts: set[int]) -> str:
    if name == "off":
        return "every filter is off"
    if name == "top-p":
        assert params.top_p is not None
        share = row.mass[count if too_few else count - 1] / row.mass[-1]
        mass, p = _apart(share, params.top_p), number(params.top_p)
        if too_few and share >= params.top_p:
            return f"it ties with a kept token, and by its convention top_p ({p}) keeps ties whole"
        if too_few:
            return f"the kept tokens hold only {mass} of the mass and top_p is {p}"
        return f"the other kept tokens already hold {mass} of the mass and top_p is {p}"
    if name == "min-p":
        assert params.min_p is not None
        logit = row.logits[count if too_few else count - 1]
        ratio = _apart(math.exp(row.exponent(logit)), params.min_p)
        return f"it is {ratio} times as likely as the top token and min_p is {number(params.min_p)}"
    cause = {"greedy": "temperature 0", "top-k": f"top_k {params.top_k}"}.get(name)
    ties = " (with ties)" if name == "top-k" and params.top_k not in cuts else ""
    return f"{cause or 'the filters'} should leave {_counts(cuts)}{ties}, not {count}"


def _apart(value: float, other: float) -> str:
    """`value` with enough digits to show how it stands to `other`."""
    digits = next((n for n in range(3, 10) if f"{value:.{n - 1}g}" != f"{other:.{n - 1}g}"), 9)
    return f"{value:.{digits}g}"


def _counts(cuts: set[int]) -> str:
    if len(cuts) > 3:
        return f"between {min(cuts)} and {max(cuts)} tokens"
    return " or ".join(map(str, sorted(cuts))) + (" token" if cuts == {1} else " tokens")


def _evidence(
    values: NDArray[np.float32], kept: Mask, row: Ranking, cuts: set[int]
) -> tuple[str, MassPicture, float]:
    """The mask beside the right answer that is nearest to it, and the probability between them."""
    order = np.lexsort((~kept, -values))
    count = int(kept[order[: row.count]].sum())
    nearest = min(cuts, key=lambda cut: abs(cut - count))
    wrong = kept[order] != (np.arange(len(order)) < nearest)
    one_answer = len(cuts) == 1 and row.tie_end(nearest) == nearest
    label = "required" if one_answer else "a right answer"
    required = np.zeros_like(kept)
    required[order[:nearest]] = True
    details = side_by_side("kept", kept, label, required)
    first = max(0, min(int(wrong.argmax()) - _BARS // 2, len(order) - _BARS))
    shown = order[first : first + _BARS]
    mass = [math.exp(row.exponent(float(values[token]))) / row.mass[-1] for token in shown]
    picture = MassPicture(
        first_rank=first,
        tokens=tuple(shown.tolist()),
        mass=tuple(mass),
        kept=tuple(kept[shown].tolist()),
        wrong=tuple(wrong[first : first + _BARS].tolist()),
        cut=(min(cuts), max(cuts)),
    )
    wrong_weight = sum(math.exp(row.exponent(logit)) for logit in values[order[wrong]].tolist())
    return details, picture, wrong_weight / row.mass[-1]


def side_by_side(name: str, mask: Mask, other_name: str, other: Mask) -> str:
    """Two masks as lists of tokens. Of long ones, only the tokens that the other lacks."""

    def tokens(own: Mask, rest: Mask) -> str:
        if max(own.sum(), rest.sum()) <= 12:
            return str(np.flatnonzero(own).tolist())
        alone = np.flatnonzero(own & ~rest).tolist()
        return f"{own.sum()} tokens" + (f" (only here: {excerpt(alone, 6)})" if alone else "")

    return f"{name} {tokens(mask, other)}   {other_name} {tokens(other, mask)}"
