"""The input that a correct sampler may not support. The runner tries each before it hints."""

from collections.abc import Iterator

import numpy as np

from maskcheck.cases.sample import SampleCase
from maskcheck.contracts.keep_mask.hints import mask_hints, on_part
from maskcheck.kit import Allowance, Fault, Form, Scope

_TELLING_DRAWS = 4
"""A single draw passes by luck too often. A slow target's cases have few more than this."""


def hints(scope: Scope) -> Iterator[Form[SampleCase] | Allowance[SampleCase]]:
    for hint in mask_hints(scope):
        if isinstance(hint, Form):
            yield on_part(hint, lambda case: case.filters, _is_telling)
    yield Form(
        "logits, as if it takes probabilities",
        "input",
        ("probabilities",),
        lambda case: True,
        _is_no_distribution,
    )
    if "seeds" in scope.keywords:
        yield Form("seeds past 32 bits", "seeds", ("31-bit",), lambda case: case.seed >= 2**32)
    yield Allowance("it computes in the logits' own half precision", "precision", "input", _in_half)


def _is_telling(case: SampleCase) -> bool:
    return case.rows == 0 or case.repeats * case.calls >= _TELLING_DRAWS


def _is_no_distribution(case: SampleCase) -> bool:
    """Whether a row has two likely tokens, and negative logits for both."""
    if case.repeats * case.calls < 16 or any(
        case.filters.values(name) for name in ("top_k", "top_p", "min_p")
    ):
        return False
    best = np.sort(case.filters.logits.array)[:, -2:]
    return best.shape[1] == 2 and bool(((best < 0).all(axis=1) & (best[:, 0] > -2)).any())


def _in_half(case: SampleCase, fault: Fault) -> bool:
    is_rounding = fault.property in ("distribution", "greedy") or fault.kind == "cut"
    return is_rounding and case.filters.logits.dtype != "float32"
