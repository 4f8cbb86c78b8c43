"""The input that a correct sampler may not support. The runner tries each before it hints."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from maskcheck.cases.keep_mask import FILTERS, PARAMETERS, KeepMaskCase, is_off
from maskcheck.cases.logits import Logits
from maskcheck.contracts._forms import ROW_BY_ROW, form_of
from maskcheck.contracts.keep_mask.answers import VALUES
from maskcheck.kit import Allowance, Fault, Form, Scope

Case = TypeVar("Case")
Hint = Form[Case] | Allowance[Case]

_ABOUT_THE_CUT = ("ranking", "off", "greedy", "top-k", "top-p", "min-p", "combined")


def batch_forms(logits_of: Callable[[Case], Logits]) -> Iterator[Form[Case]]:
    """The forms of any contract that takes a batch of logits."""

    def has_rows(case: Case) -> bool:
        return bool(logits_of(case).rows)

    def of_dtype(dtype: str, the_others: str) -> Form[Case]:
        values = (the_others, "float32")
        return Form(dtype, "dtype", values, lambda case: logits_of(case).dtype == dtype, has_rows)

    yield Form("an empty batch", "rows", ("non-empty",), lambda case: not has_rows(case))
    yield of_dtype("float16", "float32,bfloat16")
    yield of_dtype("bfloat16", "float32,float16")
    yield Form(
        "strided rows",
        "layout",
        ("contiguous",),
        present=lambda case: logits_of(case).gap > 0,
        telling=lambda case: len(logits_of(case).rows) > 1 and logits_of(case).width > 1,
    )


def mask_hints(scope: Scope) -> Iterator[Hint[KeepMaskCase]]:
    yield from batch_forms(lambda case: case.logits)
    for name in PARAMETERS:
        if name in scope.keywords:
            yield from _parameter_forms(name, one_row=form_of(scope, "shape") in ROW_BY_ROW)
    yield Form(
        "temperature 0",
        "temperature",
        ("positive",),
        present=lambda case: 0 in case.values("temperature"),
        telling=_dividing_by_zero_shows,
    )
    yield Form(
        "a top_k below 1",
        "top-k",
        ("in-range",),
        present=lambda case: any(k < 1 for k in case.values("top_k")),
        telling=_reaches_the_filters,
    )
    yield Form(
        "a top_k above the vocabulary size",
        "top-k",
        ("in-range",),
        present=lambda case: any(k > case.logits.width for k in case.values("top_k")),
        telling=_reaches_the_filters,
    )
    yield Allowance("it computes in the logits' own half precision", "precision", "input", _in_half)
    yield Allowance(
        "it works on probabilities, and so cannot tell apart tokens whose probability is 0",
        "spread",
        "no-underflow",
        lambda case, fault: fault.property in _ABOUT_THE_CUT and case.underflows,
    )


def on_part(
    hint: Hint[Any], part_of: Callable[[Case], Any], is_plain: Callable[[Case], bool]
) -> Hint[Case]:
    """The hint for a case that holds a keep-mask case. Only a plain one is telling."""
    if isinstance(hint, Allowance):
        explains = hint.may_explain
        return dataclasses.replace(hint, may_explain=lambda c, fault: explains(part_of(c), fault))
    present, telling = hint.present, hint.telling
    return dataclasses.replace(
        hint,
        present=lambda case: present(part_of(case)),
        telling=lambda case: is_plain(case) and telling(part_of(case)),
    )


def _parameter_forms(name: str, one_row: bool = False) -> Iterator[Form[KeepMaskCase]]:
    def is_tensor(case: KeepMaskCase) -> bool:
        return isinstance(getattr(case, name), tuple)

    def is_number(case: KeepMaskCase) -> bool:
        return isinstance(getattr(case, name), int | float)

    def is_one_for_all(case: KeepMaskCase) -> bool:
        return is_tensor(case) and len(case.values(name)) != case.rows

    def differs_by_row(case: KeepMaskCase) -> bool:
        # With as many rows as columns, or one column, a tensor broadcasts the wrong way unnoticed.
        broadcasts = case.logits.width in (1, case.rows)
        return len(set(case.values(name))) > 1 and not broadcasts and _reaches_the_filters(case)

    def is_on(case: KeepMaskCase) -> bool:
        value = case.values(name)[0]
        return _reaches_the_filters(case) and not is_off(name, value, case.logits.width)

    if name in FILTERS:
        yield Form(
            f"{name}=None",
            "params",
            ("scalar",) if one_row else ("per-row", "scalar"),
            present=lambda case: getattr(case, name) is None,
            telling=_reaches_the_filters,
        )
    if one_row:  # It is given Python numbers, whatever the case holds.
        return
    yield Form(f"a {name} for each row", "params", ("scalar",), is_tensor, differs_by_row)
    yield Form(
        f"{name} as a Python number",
        "params",
        ("per-row",),
        # Code that wants a value for each row may get by on one tensor for all, but only by luck.
        present=lambda case: is_number(case) or is_one_for_all(case),
        telling=lambda case: is_number(case) and is_on(case),
    )
    yield Form(
        f"one {name} tensor for all rows",
        "params",
        ("per-row", "scalar"),
        present=is_one_for_all,
        telling=lambda case: case.rows > 1 and is_on(case),
    )


def _reaches_the_filters(case: KeepMaskCase) -> bool:
    """Samplers return early, without a look at the other parameters, when there is no choice."""
    is_greedy = 0 in case.values("temperature") or set(case.values("top_k")) == {1}
    return case.rows > 0 and case.logits.width > 1 and not is_greedy


def _dividing_by_zero_shows(case: KeepMaskCase) -> bool:
    """On many rows, logits / 0 happens to give a mask that one of the conventions allows. It does
    not where a filter must choose among -inf alone, or where the runner-up becomes NaN."""
    for index, row in enumerate(case.logits.array):
        params = case.params(index)
        if params.temperature != 0 or params.top_k == 1:
            continue
        filtered = not all(is_off(name, getattr(params, name), len(row)) for name in FILTERS)
        ascending = np.unique(row[row > -math.inf])
        if filtered and len(ascending) > 1 and (ascending[-1] < 0 or ascending[-2] == 0):
            return True
    return False


def _in_half(case: KeepMaskCase, fault: Fault) -> bool:
    is_about_rounding = fault.property in _ABOUT_THE_CUT or fault.kind == VALUES
    return is_about_rounding and case.logits.dtype != "float32"
