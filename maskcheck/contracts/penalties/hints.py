"""The input that correct penalty code may not support. The runner tries each before it hints."""

import dataclasses
import math
from collections.abc import Iterator

from maskcheck.cases.penalties import OFF, PENALTIES, PenaltiesCase, Penalty, spelled_out
from maskcheck.contracts.keep_mask.hints import batch_forms
from maskcheck.kit import Form, Scope


def hints(scope: Scope) -> Iterator[Form[PenaltiesCase]]:
    # A long history or a large bias gets no hint: code that silently cuts one short has a bug.
    forms: Iterator[Form[PenaltiesCase]] = batch_forms(lambda case: case.logits)
    for form in forms:
        yield form if form.key == "rows" else _telling_if_busy(form)
    for name in PENALTIES:
        if name in scope.keywords:
            yield from _penalty_forms(name)


def _changes_a_logit(case: PenaltiesCase, name: Penalty) -> bool:
    """Code often returns early, without a look at its arguments, when there is nothing to do."""
    for row, request in zip(case.logits.array, case.requests, strict=True):
        if getattr(request, name) != getattr(OFF, name):
            logits = row[spelled_out(request.output_tokens, len(row))]
            if ((logits != 0) & (logits != -math.inf)).any():
                return True
    return False


def _telling_if_busy(form: Form[PenaltiesCase]) -> Form[PenaltiesCase]:
    def telling(case: PenaltiesCase) -> bool:
        return form.telling(case) and any(_changes_a_logit(case, name) for name in PENALTIES)

    return dataclasses.replace(form, telling=telling)


def _penalty_forms(name: Penalty) -> Iterator[Form[PenaltiesCase]]:
    def differs_by_row(case: PenaltiesCase) -> bool:
        # With as many rows as columns, or one column, a tensor broadcasts the wrong way unnoticed.
        broadcasts = case.logits.width in (1, len(case.requests))
        return len(set(case.values(name))) > 1 and not broadcasts and _changes_a_logit(case, name)

    yield Form(
        f"a {name} for each row",
        "params",
        ("scalar",),
        present=lambda case: name in case.per_row,
        telling=differs_by_row,
    )
    yield Form(
        f"{name} as a Python number",
        "params",
        ("per-row",),
        present=lambda case: name not in case.per_row,
        telling=lambda case: _changes_a_logit(case, name),
    )
