"""Symptoms that several trainers' log-probs and entropy share."""

from typing import Any

import numpy as np

from maskcheck.kit import Fault
from maskcheck.strategies import Expected, HeadCase, SoftmaxCase


def half_precision_explains(case: SoftmaxCase, answers: Any, fault: Fault) -> bool:
    """The faulty row would be right for a target that declared `precision=input`."""
    if answers is None or fault.row is None or case.logits.dtype == "float32":
        return False
    expected = Expected(case, precision="input")
    runs = [answer.training for answer in answers if answer.training]
    if fault.property == "gradient":
        gradient = np.hstack([run.gradient for run in runs])[:, : case.logits.width]
        return not expected.wrong_gradient(gradient)[fault.row].any()
    runs += [answer.inference for answer in answers if answer.inference]
    returned = (run for run in runs if run.values is not None)
    return not any(expected.wrong_values(run.values, run.dtype)[fault.row] for run in returned)


def nan_on_a_masked_row(case: SoftmaxCase, answers: Any, fault: Fault) -> bool:
    """The faulty row holds -inf, and its result is NaN."""
    if answers is None or fault.row is None or case.live[fault.row % case.distinct].all():
        return False
    return any(np.isnan(one.inference.values[fault.row]) for one in answers if one.inference)


def tokens_are_a_view(case: SoftmaxCase | HeadCase, answers: Any, fault: Fault) -> bool:
    """The first row's token is found with any stride, so that row's result is no such fault."""
    is_first_result = fault.property in ("value", "finite") and fault.row == 0
    return case.manner == "views" and case.rows > 1 and not is_first_result
