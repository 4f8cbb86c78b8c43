"""The input that a correct helper may not support. The runner tries each before it hints."""

from collections.abc import Iterator

from maskcheck.cases.log_probs import SoftmaxCase
from maskcheck.cases.logits import Logits
from maskcheck.contracts.keep_mask.hints import Hint, batch_forms
from maskcheck.kit import Allowance, Fault, Form, Scope


def hints(scope: Scope) -> Iterator[Hint[SoftmaxCase]]:
    """None leaves out -inf: a helper that gives NaN on a masked row has a bug."""
    yield from (form for form in batch_forms(_logits_of) if form.key != "rows")
    yield Form(
        "logits of shape [rows, vocab]",
        "shape",
        ("sequences",),
        present=lambda case: not case.sequences,
        telling=_has_a_choice,
    )
    if "temperature" in scope.keywords:
        yield Form(
            "a temperature for each row", "params", ("scalar",), _is_per_row, _differs_by_row
        )
        yield Form(
            "the temperature as a Python number",
            "params",
            ("per-row",),
            present=lambda case: not _is_per_row(case),
            telling=lambda case: case.temperature != 1,
        )
    if "keep_mask" in scope.keywords:
        yield Form("keep_mask=None", "keep-mask", ("required",), lambda case: case.keep is None)
    yield Allowance(
        "you accept the error of computing in half precision", "precision", "input", _in_half
    )
    yield Allowance(
        "it may overwrite the logits",
        "logits",
        "overwritten",
        lambda case, fault: fault.property == "input-unchanged",
    )


def _logits_of(case: SoftmaxCase) -> Logits:
    return case.logits


def _has_a_choice(case: SoftmaxCase) -> bool:
    return case.rows > 1 and case.logits.width > 1


def _is_per_row(case: SoftmaxCase) -> bool:
    return isinstance(case.temperature, tuple)


def _differs_by_row(case: SoftmaxCase) -> bool:
    # With as many rows as columns, or one column, a tensor broadcasts the wrong way unnoticed.
    return len(set(case.temperatures)) > 1 and case.logits.width not in (1, case.rows)


def _in_half(case: SoftmaxCase, fault: Fault) -> bool:
    return fault.property in ("value", "gradient") and case.logits.dtype != "float32"
