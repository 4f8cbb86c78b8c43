"""Where sharded cases come from, and how they are shown."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping

from maskcheck.cases.keep_mask import PARAMETERS
from maskcheck.cases.logits import excerpt, number
from maskcheck.cases.sharded_keep_mask import ShardedCase, members
from maskcheck.contracts.keep_mask import inputs as unsharded
from maskcheck.contracts.keep_mask.hints import Hint, mask_hints, on_part
from maskcheck.kit import Form, Scope, Stage
from maskcheck.strategies.sharded_keep_mask import KEYWORDS, sharded_keep_mask_cases


def stages(scope: Scope) -> list[Stage[ShardedCase]]:
    cases_of = functools.partial(sharded_keep_mask_cases, world_size=scope.world_size)
    return unsharded.stages(scope, cases_of)


def fit(case: ShardedCase, scope: Scope) -> ShardedCase | None:
    whole, lacks = unsharded.fit(case.whole, scope), set(KEYWORDS) - scope.keywords
    if whole is None or case.spoiled in lacks:
        return None
    if case.spoiled in PARAMETERS and scope.domain["params"] == "scalar":
        return None
    case = dataclasses.replace(
        case,
        whole=whole,
        group="default" if "tp_group" in lacks else case.group,
        active_rows=None if "active_rows" in lacks else case.active_rows,
        spare_columns=0 if "real_vocab_size" in lacks else case.spare_columns,
        params_on_host=case.params_on_host and scope.domain["placement"] == "any",
    )
    uneven = whole.logits.width % len(members(case.group, scope.world_size))
    return None if uneven and "real_vocab_size" in lacks else case


def hints(scope: Scope) -> Iterator[Hint[ShardedCase]]:
    def is_plain(case: ShardedCase) -> bool:
        """A refusal, or a row that is passed over, says nothing of what the target handles."""
        return not case.spoiled and len(case.active) == case.whole.rows

    for hint in mask_hints(scope):
        yield on_part(hint, lambda case: case.whole, is_plain)
    yield Form(
        "parameters on the host",
        "placement",
        ("device",),
        present=lambda case: case.params_on_host,
        telling=lambda case: (
            is_plain(case) and any(len(case.whole.values(n)) > 1 for n in PARAMETERS)
        ),
    )


def show(case: ShardedCase) -> Iterator[str]:
    yield case.whole.show()
    parts = [f"chunk_size {case.chunk_size}"]
    if case.active_rows is not None:
        parts.append(f"active_rows {excerpt(case.active_rows)}")
    if case.inactive_rows_hold is not None:
        parts.append(f"inactive rows hold {number(case.inactive_rows_hold)}")
    if case.spare_columns:
        parts.append(f"{case.spare_columns} or more padding columns")
    if case.spare_columns or case.padding_holds:
        parts.append(f"padding holds {number(case.padding_holds)}")
    if case.group != "default":
        parts.append(f"tp_group: {case.group}")
    if case.params_on_host:
        parts.append("parameters on the host")
    yield "  ".join(parts)
    if case.spoiled:
        wrong = {"chunk_size": "below 1", "real_vocab_size": "one more than the shards hold"}
        yield f"but {case.spoiled} is {wrong.get(case.spoiled, 'a tensor of the wrong length')}"


def recorded_case(
    row: tuple[float, ...], dtype: str, at: Mapping[str, float], scope: Scope
) -> ShardedCase:
    case = fit(ShardedCase(unsharded.recorded_case(row, dtype, at, scope)), scope)
    if case is None:
        raise ValueError("it needs padding, and the target takes no real_vocab_size")
    return case
