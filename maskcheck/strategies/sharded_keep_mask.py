"""Sharded keep-mask cases: chunks, active rows, padding and groups around a keep-mask case."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from hypothesis import strategies as st

from maskcheck.cases.keep_mask import PARAMETERS
from maskcheck.cases.logits import LARGEST
from maskcheck.cases.sharded_keep_mask import Group, ShardedCase, members
from maskcheck.strategies.choices import chooser, one_in, per_row
from maskcheck.strategies.domains import SHARDED_KEEP_MASK, complete
from maskcheck.strategies.keep_mask import choose_case
from maskcheck.strategies.logits import Size

KEYWORDS = ("real_vocab_size", "tp_group", *PARAMETERS, "active_rows", "chunk_size")
_GROUPS: tuple[Group, ...] = (*("default",) * 4, *("world",) * 4, "all-but-first", "odd")
_MOST_CHUNKS = 5
"""Each chunk costs collectives, so a tall batch gets no chunk size of 1."""


def _draw(
    draw: st.DrawFn,
    size: Size,
    world_size: int,
    domain: Mapping[str, str],
    keywords: frozenset[str],
    nightly: bool,
) -> ShardedCase:
    choose = chooser(draw)
    group = choose(_GROUPS) if "tp_group" in keywords else "default"
    ranks, padded = len(members(group, world_size)), "real_vocab_size" in keywords
    whole = choose_case(choose, size, domain, keywords, nightly, 1 if padded else ranks)
    rows, width = whole.rows, whole.logits.width
    poison = (100.0, math.nan, LARGEST[whole.logits.dtype], 0.0, math.inf, -math.inf)

    fields: dict[str, Any] = {"group": group}
    if "chunk_size" in keywords:
        sizes = (1, 1, 2, 2, 3, rows - 1, rows, rows + 1, 32)
        fields["chunk_size"] = max(choose(sizes), -(-rows // _MOST_CHUNKS), 1)
    if "active_rows" in keywords:
        odds = choose((None, (True, False), (True, True, False), None, (True,), (False,)))
        if odds:
            fields["active_rows"] = per_row(choose, rows, lambda pick, _: pick(odds))
            fields["inactive_rows_hold"] = choose((None, None, math.nan, -math.inf, math.inf))
    if padded:
        # The last choice leaves at least one rank nothing but padding.
        fields["spare_columns"] = choose((0, 0, 1, 3, -width % 128 if width > 16 else 2, width))
        fields["padding_holds"] = choose(poison)
    if domain["placement"] == "any":
        fields["params_on_host"] = choose((False, False, True))
    if size == "small" and one_in(choose, 12):
        spoilable = [k for k in KEYWORDS if k in keywords and k not in ("tp_group", "active_rows")]
        if domain["params"] == "scalar":
            spoilable = [name for name in spoilable if name not in PARAMETERS]
        fields.update(spoiled=choose(spoilable or [None]), spoiled_by=choose((1, -1)))
    return ShardedCase(whole, **fields)


def sharded_keep_mask_cases(
    size: Size = "small",
    *,
    world_size: int = 2,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = KEYWORDS,
    nightly: bool = False,
) -> st.SearchStrategy[ShardedCase]:
    """Cases for a vocabulary-parallel keep mask. Options are as for `keep_mask_cases`."""
    chosen = complete(SHARDED_KEEP_MASK, domain)
    return st.composite(_draw)(size, world_size, chosen, frozenset(keywords), nightly)
