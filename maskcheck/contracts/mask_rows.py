"""Judges the rows of a keep mask against the oracle, and says in words what is wrong.

Both keep-mask contracts use it.
"""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.keep_mask import FILTERS, KeepMaskCase, is_off
from maskcheck.cases.logits import Logits, excerpt, number
from maskcheck.contracts.base import Failure, MassPicture, Option, Property, Scope
from maskcheck.oracle import keep_mask as oracle
from maskcheck.oracle.keep_mask import Conventions, Params, Ranking

Mask = NDArray[np.bool_]

PROPERTIES = (
    Property("neg-inf", "A token at -inf is never kept."),
    Property("non-empty", "Every row keeps a token."),
    Property("ranking", "No dropped token outranks a kept one."),
    Property("off", "With every filter off, every finite token is kept."),
    Property("greedy", "Temperature 0 gives the greedy mask.", needs=("temperature",)),
    Property("top-k", "top_k keeps the k best tokens.", needs=("top_k",)),
    Property("top-p", "top_p keeps the shortest prefix that reaches it.", needs=("top_p",)),
    Property("min-p", "min_p keeps tokens at least that likely beside the top.", needs=("min_p",)),
    Property("combined", "Several filters apply in one order, the same for every case."),
    Property("top-p-one", "top_p=1 drops nothing at all.", needs=("top_p",), strict=True),
)
CONVENTIONS = {
    "order": Option(
        ("sequential", "min-p-first", "joint"),
        "top-k, top-p on what is left, then min-p; or min-p first; or each on the whole row",
    ),
    "top-k-ties": Option(("all", "split"), "keep all that tie with the k-th token, or exactly k"),
    "top-p-ties": Option(("split", "all"), "keep as many tied tokens as top_p needs, or all"),
    "greedy": Option(
        ("unfiltered", "argmax", "filtered"),
        "at temperature 0: every finite token, the top one, or the filters on unscaled logits",
    ),
}


def moot(case: KeepMaskCase) -> list[str]:
    width = case.logits.width
    on = [name for name in FILTERS if not all(is_off(name, v, width) for v in case.values(name))]
    cuts_at_p = case.top_p is not None  # Even at 1, it may cut within the band.
    matters = {
        "order": len({*on, *["top_p"] * cuts_at_p}) > 1,
        "top-k-ties": "top_k" in on,
        "top-p-ties": cuts_at_p,
        "greedy": 0 in case.values("temperature"),
    }
    return [key for key, does in matters.items() if not does]


def _probe(*logits: float, **params: Any) -> KeepMaskCase:
    return KeepMaskCase(Logits(len(logits), (logits,)), **params)


# Every logit is exact in every dtype, and every cut is far from a boundary.
PROBES = (
    _probe(0.0, -0.25, -0.75, -1.5, top_k=2, top_p=0.46875),
    _probe(0.0, -0.5, -1.5, -1.75, top_p=0.5625, min_p=0.375),
    _probe(2.0, 1.0, 1.0, 1.0, 0.0, top_k=2),
    _probe(0.0, 0.0, 0.0, 0.0, -8.0, top_p=0.375),
    _probe(1.0, 0.0, -1.0, -2.0, temperature=0.0, top_k=2),
    _probe(1.0, 0.0, -1.0, -2.0, temperature=0.0, top_p=0.75),
    _probe(1.0, 0.0, -1.0, -2.0, temperature=0.0, min_p=0.25),
)


@functools.lru_cache(maxsize=1)
def _rankings(case: KeepMaskCase, precision: str) -> list[Ranking]:
    return [
        Ranking(row, case.at("temperature", index), oracle.PRECISIONS[precision])
        for index, row in enumerate(case.logits.array.tolist())
    ]


def rankings(case: KeepMaskCase, scope: Scope) -> list[Ranking]:
    return _rankings(case, case.logits.dtype if scope.domain["precision"] == "input" else "float32")


def judge_rows(
    case: KeepMaskCase, kept: Mask, rows: Iterable[int], scope: Scope, under: Mapping[str, str]
) -> Iterator[Failure]:
    conventions = Conventions(**{key.replace("-", "_"): value for key, value in under.items()})
    ranked, told = rankings(case, scope), set[tuple[str, str]]()
    for row in rows:
        values, params = case.logits.array[row], case.params(row)
        cuts = oracle.right_cuts(ranked[row], params, conventions)
        for name, kind, sentence in _faults(values, kept[row], ranked[row], params, cuts):
            if case.rows > 1:
                sentence = f"Row {row}: {sentence[0].lower()}{sentence[1:]}"
            if (name, kind) in told and case.rows > 8:  # Only the first of a kind is ever shown.
                yield Failure(name, sentence, kind=kind, row=row)
                continue
            told.add((name, kind))
            right = {ranked[row].count} if name == "top-p-one" else cuts
            details, picture = _evidence(values, kept[row], ranked[row], right)
            yield Failure(name, sentence, (details,), kind, row, picture)


def _deciding(params: Params, width: int) -> str:
    """The property that answers for how many tokens a row keeps."""
    on = [name for name in FILTERS if not is_off(name, getattr(params, name), width)]
    if params.temperature == 0:
        return "greedy"
    return "combined" if len(on) > 1 else on[0].replace("_", "-") if on else "off"


def judged_rows(case: KeepMaskCase, kept: Mask, rows: Iterable[int]) -> Iterator[str]:
    """The properties that these rows put to the test."""
    for row in rows:
        yield from ("neg-inf", "non-empty", "invariant")
        if kept[row].any():
            params = case.params(row)
            yield from ("ranking", name := _deciding(params, case.logits.width))
            if name == "off" and params.top_p == 1:
                yield "top-p-one"


def _faults(
    values: NDArray[np.float32], kept: Mask, row: Ranking, params: Params, cuts: set[int]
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
    if count < row.count and row.outranks(float(values[best]), float(values[worst])):
        high, low = (f"{token} (logit {number(float(values[token]))})" for token in (best, worst))
        yield "ranking", "", f"Token {high} was dropped, but token {low} was kept."
        return
    name = _deciding(params, len(values))
    if count not in cuts:
        too_few = count < max(cuts)
        token = f"Token {best} was dropped" if too_few else f"Token {worst} was kept"
        why = _why(name, row, params, count, too_few, cuts)
        kind = "" if name in ("combined", "greedy") else "too-few" if too_few else "too-many"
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
            return f"it ties with a kept token, and elsewhere top_p ({p}) keeps ties whole"
        if too_few:
            return f"the kept tokens hold only {mass} of the mass and top_p is {p}"
        return f"the other kept tokens already hold {mass} of the mass and top_p is {p}"
    if name == "min-p":
        assert params.min_p is not None
        ratio = _apart(math.exp(row.exponent(row.logits[count - (not too_few)])), params.min_p)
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
) -> tuple[str, MassPicture]:
    """The mask beside the right answer that is nearest to it."""
    order = np.lexsort((~kept, -values))
    count = int(kept[order[: row.count]].sum())
    nearest = min(cuts, key=lambda cut: abs(cut - count))
    wrong = kept[order] != (np.arange(len(order)) < nearest)
    one_answer = len(cuts) == 1 and row.tie_end(nearest) == nearest
    label = "required" if one_answer else "a right answer"
    required = np.zeros_like(kept)
    required[order[:nearest]] = True
    details = _side_by_side("kept", kept, label, required)
    first = max(0, min(int(wrong.argmax()) - 16, len(order) - 32))
    shown = order[first : first + 32]
    mass = [math.exp(row.exponent(float(values[token]))) / row.mass[-1] for token in shown]
    return details, MassPicture(
        first_rank=first,
        tokens=tuple(shown.tolist()),
        mass=tuple(mass),
        kept=tuple(kept[shown].tolist()),
        wrong=tuple(wrong[first : first + 32].tolist()),
        cut=(min(cuts), max(cuts)),
    )


def _side_by_side(name: str, mask: Mask, other_name: str, other: Mask) -> str:
    """Two masks as lists of tokens. Of long ones, only the tokens that the other lacks."""

    def tokens(own: Mask, rest: Mask) -> str:
        if max(own.sum(), rest.sum()) <= 12:
            return str(np.flatnonzero(own).tolist())
        alone = np.flatnonzero(own & ~rest).tolist()
        return f"{own.sum()} tokens" + (f", alone keeping {excerpt(alone, 6)}" if alone else "")

    return f"{name} {tokens(mask, other)}   {other_name} {tokens(other, mask)}"


def batch_tags(logits: Logits) -> Iterator[str]:
    rows = len(logits.rows)
    yield logits.dtype
    for tag, reached in (
        ("strided", logits.gap and rows > 1),
        ("empty-batch", rows == 0),
        ("over-128-rows", rows > 128),
        ("real-vocabulary", logits.width >= 32_000),
    ):
        if reached:
            yield tag


def mask_tags(case: KeepMaskCase, kept: Mask | None) -> Iterator[str]:
    yield from batch_tags(case.logits)
    values = case.logits.array
    if any(len(set(case.values(name))) > 1 for name in ("temperature", *FILTERS)):
        yield "mixed-parameters"
    if 0 in case.values("temperature"):
        yield "greedy"
    if np.isinf(values).any():
        yield "masked-tokens"
    if kept is not None and not kept.all():
        lowest = np.where(kept, values, math.inf).min(axis=1, keepdims=True)
        cutting = (~kept & np.isfinite(values)).any(axis=1)
        if (cutting & ((values == lowest).sum(axis=1) > 1)).any():
            yield "tie-at-cut"


def differ(case: KeepMaskCase, first: Mask, second: Mask) -> Failure | None:
    """How two right masks differ: in the choice among tied tokens, or by rounding."""
    found = None
    for row in np.flatnonzero((first != second).any(axis=1)):
        values, masks = case.logits.array[row], (first[row], second[row])
        kept = _side_by_side("first keeps", masks[0], "second keeps", masks[1])
        where = f"In row {row}, they" if case.rows > 1 else "They"
        if np.array_equal(np.sort(values[masks[0]]), np.sort(values[masks[1]])):
            return Failure("", f"{where} keep different members of a tie.", (kept,), "ties")
        sentence = f"{where} both cut within rounding of the exact cut."
        found = found or Failure("", sentence, (kept,), "rounding")
    return found


def mass_between(case: KeepMaskCase, first: Mask | None, second: Mask | None) -> float | None:
    """The probability of the first row's tokens that one mask keeps and the other drops."""
    if first is None or second is None:
        return 1.0
    if np.array_equal(first, second):
        return None
    values = case.logits.array[0].astype(np.float64)
    weights = np.exp((values - values.max()) / (case.at("temperature", 0) or 1.0))
    return float(weights[first[0] != second[0]].sum() / weights.sum())
