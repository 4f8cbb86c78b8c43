"""bitmask-apply: forbidden tokens become -inf, in place, and nothing else changes."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from maskcheck.cases.bitmask import BitmaskApplyCase, show_words, words_for
from maskcheck.cases.logits import Logits, Recipe, excerpt
from maskcheck.contracts._forms import without_forms
from maskcheck.contracts.bitmask_apply import forms
from maskcheck.contracts.bitmask_apply.aimed import aimed_cases
from maskcheck.contracts.bitmask_apply.call import Answer, call
from maskcheck.contracts.bitmask_apply.judge import judge
from maskcheck.contracts.keep_mask.hints import batch_forms
from maskcheck.contracts.keep_mask.inputs import domain_options
from maskcheck.contracts.keep_mask.tags import batch_tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    BitsPicture,
    Cases,
    Contract,
    Conventions,
    Domain,
    Form,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
    impact,
)
from maskcheck.strategies import bitmask_apply_cases, domains
from maskcheck.strategies.logits import Size

_SHARES: Mapping[Size, float] = {"small": 0.85, "medium": 0.11, "tall": 0.02, "wide": 0.02}


def _spare_words(case: BitmaskApplyCase) -> int:
    return case.words - words_for(case.logits.width)


def hints(scope: Scope) -> Iterator[Form[BitmaskApplyCase]]:
    def masks_whole_rows(case: BitmaskApplyCase) -> bool:
        return bool(case.bitmask) and case.vocab_size is None and case.indices is None

    yield from batch_forms(lambda case: case.logits)
    yield Form(
        "a bitmask narrower than the logits",
        "words",
        ("enough", "exact"),
        present=lambda case: _spare_words(case) < 0,
        telling=masks_whole_rows,
    )
    yield Form(
        "a bitmask with spare words",
        "words",
        ("exact",),
        present=lambda case: _spare_words(case) > 0,
        telling=masks_whole_rows,
    )


def fit(case: BitmaskApplyCase, scope: Scope) -> BitmaskApplyCase | None:
    if any(getattr(case, name) is not None for name in {"vocab_size", "indices"} - scope.keywords):
        return None
    if scope.domain["rows"] == "non-empty" and not case.bitmask:
        return None
    allowed, spare = scope.domain["words"], _spare_words(case)
    if (allowed == "enough" and spare < 0) or (allowed == "exact" and spare):
        return None
    dtypes: list[Any] = scope.domain["dtype"].split(",")
    if "all" not in dtypes and case.logits.dtype not in dtypes:
        case = dataclasses.replace(case, logits=dataclasses.replace(case.logits, dtype=dtypes[0]))
    if scope.domain["layout"] == "contiguous":
        case = dataclasses.replace(
            case, logits=dataclasses.replace(case.logits, gap=0), bitmask_gap=0
        )
    return None if case.is_far and scope.domain["offsets"] == "32-bit" else case


def show(case: BitmaskApplyCase) -> Iterator[str]:
    yield case.logits.show()
    parts = [f"bitmask {show_words(case.mask)}"]
    if case.bitmask_gap:
        parts[0] += f" (row stride {case.words + case.bitmask_gap})"
    if case.vocab_size is not None:
        parts.append(f"vocab_size {case.vocab_size}")
    if case.indices is not None:
        parts.append(f"indices {excerpt(case.indices)}")
    yield "  ".join(parts)


def tags_of(case: BitmaskApplyCase, answer: Answer) -> Iterator[str]:
    yield from batch_tags(case.logits)
    tags = {
        "partial-last-word": (case.vocab_size or case.covered) % 32,
        "uncovered-columns": case.logits.width > 32 * case.words,
        "vocab-size": case.vocab_size is not None,
        "indices": case.indices is not None,
        "no-indices": case.indices == (),
        "strided-bitmask": case.bitmask_gap and len(case.bitmask) > 1,
    }
    yield from (tag for tag, holds in tags.items() if holds)


def stages(scope: Scope) -> list[Stage[BitmaskApplyCase]]:
    domain, keywords = without_forms(scope.domain), scope.keywords
    nightly = scope.profile == "nightly"
    return [
        Stage(size, bitmask_apply_cases(size, domain=domain, keywords=keywords, nightly=nightly), n)
        for size, n in _SHARES.items()
    ]


CONTRACT = Contract(
    name="bitmask-apply",
    summary="Sets the logits of forbidden tokens to -inf, in place.",
    signature=Signature(("logits", "bitmask"), ("vocab_size", "indices")),
    properties=(
        RUNS,
        Property(
            "output", "A target that returns new logits always does, and leaves its own alone."
        ),
        MEMORY,
        Property("bitmask-unchanged", "The bitmask is left alone.", impact=impact.SIDE_EFFECT),
        Property("forbidden", "Each forbidden token becomes -inf.", impact=impact.FORBIDDEN_TOKEN),
        Property("allowed", "Each allowed token keeps its logit, bit for bit."),
        Property(
            "other-columns", "Columns past vocab_size are kept; past the mask, by convention."
        ),
        Property("other-rows", "Rows that indices leaves out are kept.", needs=("indices",)),
    ),
    cases=Cases(
        type=BitmaskApplyCase,
        stages=stages,
        examples=800,
        show=show,
        aimed=aimed_cases,
        shipped=Path(__file__).with_name("cases"),
        simpler=BitmaskApplyCase.simpler,
        cost=lambda case: case.logits.cost,
        digest=lambda case: case.digest,
    ),
    call=call,
    judge=judge,
    tags=tags_of,
    pictures=(BitsPicture,),
    conventions=Conventions(
        {"uncovered": Option(("kept", "masked"), "columns past the bitmask's last word")},
        probes=(BitmaskApplyCase(Logits(64, (Recipe(),)), 1, ((-1,),)),),
    ),
    domain=Domain(
        {**domain_options(domains.BITMASK_APPLY), **forms.OPTIONS},
        recognise=forms.recognise,
        fit=fit,
        hints=hints,
    ),
    position=40,
)
