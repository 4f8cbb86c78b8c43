"""Cases whose rows come from recorded logits."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from maskcheck.batch.recorded.logits_file import MASKED, LogitsFile, open_logits
from maskcheck.errors import CannotCheck, unknown
from maskcheck.kit import Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner.examiner import Examiner
from maskcheck.runner.options import Options

_GENERATED_COST = 4
"""The cost of an average generated case, in the units of `Cases.cost`."""


def origin(index: int) -> str:
    return f"recorded logits, row {index}"


def open_rows(contract: AnyContract, options: Options) -> LogitsFile | None:
    if options.search.logits is None:
        if options.search.at:
            raise CannotCheck("--at goes with --logits")
        return None
    check_setting(contract, options)
    return open_logits(options.search.logits, options.search.tensor)


def check_setting(contract: AnyContract, options: Options) -> None:
    if contract.recorded is None:
        raise CannotCheck(f"{contract.name} does not take recorded logits")
    named = (*contract.recorded.settings, contract.recorded.passed_as)
    names = dict.fromkeys(name for setting in named for name in setting)
    for name in options.search.at.keys() - names.keys():
        raise unknown("parameter", name, names)
    try:
        contract.recorded.check(options.search.at)
    except ValueError as error:
        raise CannotCheck(f"--at: {error}") from None


def settings(
    contract: AnyContract, scope: Scope, options: Options
) -> Sequence[Mapping[str, float]]:
    """The parameter values to run each row at: those given, or the common ones that bind."""
    assert contract.recorded is not None
    passed_as = contract.recorded.passed_as
    carried = {name for name in passed_as if passed_as[name] in scope.keywords}
    taken = (scope.keywords - passed_as.keys()) | carried
    for name in sorted(options.search.at.keys() - taken):
        how = f" (as {passed_as[name]})" if name in passed_as else ""
        raise CannotCheck(f"--at names {name}, which the target does not take{how}")
    common = [setting for setting in contract.recorded.settings if setting.keys() <= taken]
    return [options.search.at] if options.search.at else common


def case_at(
    rows: LogitsFile, index: int, contract: AnyContract, scope: Scope, at: Mapping[str, float]
) -> Any | None:
    """None for a padding row."""
    assert contract.recorded is not None
    if not rows.is_real(index):
        return None
    row = rows.row(index)
    with contextlib.suppress(ValueError):
        return contract.recorded.case(row, rows.dtype, at, scope)
    # A mask such as finfo.min is outside most domains, and means what -inf does.
    if max(row) > MASKED:
        row = tuple(-math.inf if logit <= MASKED else logit for logit in row)
        rows.remasked.add(index)
    try:
        return contract.recorded.case(row, rows.dtype, at, scope)
    except ValueError as error:
        raise CannotCheck(f"{rows.path}, row {index}: {error}") from None


def sample(rows: LogitsFile, examiner: Examiner) -> Iterator[tuple[str, Any]]:
    """Rows from all over the file, each at every setting."""
    contract, scope, options = examiner.contract, examiner.scope, examiner.options
    chosen = settings(contract, scope, options)
    cases = examiner.examples
    if options.search.examples is None:
        # A real row costs as much as many generated ones, so fewer fit in the usual time.
        (first,) = rows.spread(1)
        cost = contract.cases.cost(case_at(rows, first, contract, scope, chosen[0]))
        cases = cases * _GENERATED_COST // (_GENERATED_COST + cost - 1)
    for index in rows.spread(cases // len(chosen)):
        for at in chosen:
            yield origin(index), case_at(rows, index, contract, scope, at)
