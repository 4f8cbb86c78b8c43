"""The ways in which correct samplers differ, and the probes that tell them apart."""

from collections.abc import Mapping
from typing import Any

from maskcheck.batch.logits import Logits
from maskcheck.contracts.masks.case import FILTERS, KeepMaskCase
from maskcheck.kit import Option
from maskcheck.oracle import keep_mask as oracle

OPTIONS = {
    "order": Option(
        ("sequential", "min-p-first", "joint"),
        "sequential: top-k comes first, then top-p on what is left, and then min-p; "
        "min-p-first: min-p comes before the other two; joint: each filter sees the whole "
        "row",
    ),
    "top-k-ties": Option(
        ("all", "split", "argmax-at-1"),
        "all: every token that ties with the k-th is kept; split: exactly k tokens are "
        "kept; argmax-at-1: one token is kept at k=1, and otherwise the whole tie",
    ),
    "top-p-ties": Option(
        ("split", "all"),
        "split: only as many tied tokens are kept as top_p needs; all: the whole tie is kept",
    ),
    "greedy": Option(
        ("unfiltered", "argmax", "filtered"),
        "unfiltered: temperature 0 keeps every finite token; argmax: it keeps the top "
        "token; filtered: it applies the filters to the unscaled logits",
    ),
    "temperature": Option(
        ("first", "last"),
        "first: the logits are divided by the temperature before the filters; last: they "
        "are divided after the filters",
    ),
}


def for_oracle(conventions: Mapping[str, str]) -> oracle.Conventions:
    fields = {key.replace("-", "_"): value for key, value in conventions.items()}
    return oracle.Conventions(**fields)


def irrelevant(case: KeepMaskCase) -> list[str]:
    """The conventions that make no difference to this case."""
    filters_on = set(filter(case.is_on, FILTERS))
    if case.top_p is not None:  # Even at 1, it may cut within the band.
        filters_on.add("top_p")
    matters = {
        "order": len(filters_on) > 1,
        "top-k-ties": "top_k" in filters_on,
        "top-p-ties": "top_p" in filters_on,
        "greedy": 0 in case.values("temperature"),
        "temperature": bool(filters_on and set(case.values("temperature")) - {0, 1}),
    }
    return [key for key, does_matter in matters.items() if not does_matter]


def _probe(*logits: float, **params: Any) -> KeepMaskCase:
    return KeepMaskCase(Logits.of([logits]), **params)


# Every logit is exact in every dtype, and every cut is far from a boundary.
PROBES = (
    _probe(0.0, -0.25, -0.75, -1.5, top_k=2, top_p=0.46875),
    _probe(0.0, -0.5, -1.5, -1.75, top_p=0.5625, min_p=0.375),
    _probe(2.0, 1.0, 1.0, 1.0, 0.0, top_k=2),
    _probe(1.0, 1.0, 0.0, top_k=1),
    _probe(0.0, 0.0, 0.0, 0.0, -8.0, top_p=0.375),
    _probe(1.0, 0.0, -1.0, -2.0, temperature=0.0, top_k=2),
    _probe(1.0, 0.0, -1.0, -2.0, temperature=0.0, top_p=0.75),
    _probe(1.0, 0.0, -1.0, -2.0, temperature=0.0, min_p=0.25),
    _probe(0.0, -1.0, temperature=0.5, top_p=0.8125),
    _probe(0.0, -1.0, temperature=0.5, min_p=0.25),
)
