"""bitmask-apply: forbidden tokens become -inf, in place, and nothing else changes."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.bitmask import BitmaskApplyCase, show_words
from maskcheck.cases.logits import Logits, Recipe, number
from maskcheck.contracts.advice import batch_advice
from maskcheck.contracts.base import (
    RUNS,
    Contract,
    Failure,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
    Target,
)
from maskcheck.contracts.bitmask_valid import bits_around
from maskcheck.contracts.keep_mask import domain_options
from maskcheck.contracts.mask_rows import batch_tags
from maskcheck.contracts.memory import MEMORY, Strays, stray_writes
from maskcheck.oracle import bitmask as oracle
from maskcheck.strategies import bitmask_apply_cases, domains
from maskcheck.strategies.logits import Size

_SHARES: Mapping[Size, float] = {"small": 0.85, "medium": 0.11, "tall": 0.02, "wide": 0.02}


@dataclass(frozen=True)
class Answer:
    logits: NDArray[np.float32]
    changed: NDArray[np.bool_]
    """Which logits differ from the input, bit for bit."""
    strays: Strays
    bitmask_changed: bool
    bitmask_strays: Strays


def call(target: Target, case: BitmaskApplyCase, scope: Scope, device: str) -> Answer:
    from maskcheck.contracts.guard import Guarded, to_numpy

    logits = Guarded(case.logits.array, case.logits.dtype, device, case.logits.gap)
    bitmask = Guarded(case.mask, "int32", device, case.bitmask_gap)
    indices = None if case.indices is None else list(case.indices)
    keywords = {"vocab_size": case.vocab_size, "indices": indices}
    target(logits.tensor, bitmask.tensor, **{name: keywords[name] for name in scope.keywords})
    words_changed, word_strays = bitmask.changes()
    return Answer(
        to_numpy(logits.tensor), *logits.changes(), bool(words_changed.any()), word_strays
    )


def judge(
    case: BitmaskApplyCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Iterator[Failure]:
    width, size = case.logits.width, case.vocab_size or case.covered
    yield from stray_writes(answer.strays, "logits", width)
    yield from stray_writes(answer.bitmask_strays, "bitmask", case.words)
    if answer.bitmask_changed:
        yield Failure("bitmask-unchanged", "It changed the bitmask.")
    listed = set(range(len(case.bitmask)) if case.indices is None else case.indices)
    for row, words in enumerate(case.mask.tolist()):
        after, changed = answer.logits[row], answer.changed[row]
        if row in listed:
            banned = np.array(
                oracle.forbidden(words, width, case.vocab_size, conventions["uncovered"])
            )
            inside = np.arange(width) < size
            wrong = np.where(banned, after != -math.inf, changed)
            limit = f"vocab_size {size}" if case.vocab_size else f"the bitmask's {size} bits"
            checks = [
                ("forbidden", wrong & inside & banned, "is forbidden"),
                ("allowed", wrong & inside & ~banned, "is allowed"),
                ("other-columns", wrong & ~inside, f"lies past {limit}"),
            ]
        else:
            checks = [("other-rows", changed, "is in a row that indices leaves out")]
        for name, columns, what in checks:
            if columns.any():
                token = int(columns.argmax())
                was, now = (number(float(x[token])) for x in (case.logits.array[row], after))
                fate = f"went from {was} to {now}" if changed[token] else f"is still {was}"
                sentence = f"Token {token} of row {row} {what}, but its logit {fate}."
                yield Failure(name, sentence, row=row, picture=bits_around(words, token, size))


def adapt(case: BitmaskApplyCase, scope: Scope) -> BitmaskApplyCase | None:
    if any(getattr(case, name) is not None for name in {"vocab_size", "indices"} - scope.keywords):
        return None
    if scope.domain["rows"] == "non-empty" and not case.bitmask:
        return None
    dtypes: list[Any] = scope.domain["dtype"].split(",")
    if "all" not in dtypes and case.logits.dtype not in dtypes:
        case = dataclasses.replace(case, logits=dataclasses.replace(case.logits, dtype=dtypes[0]))
    if scope.domain["layout"] == "contiguous":
        case = dataclasses.replace(
            case, logits=dataclasses.replace(case.logits, gap=0), bitmask_gap=0
        )
    return case


def show(case: BitmaskApplyCase) -> Iterator[str]:
    yield case.logits.show()
    parts = [f"bitmask {show_words(case.mask)}"]
    if case.bitmask_gap:
        parts[0] += f" (row stride {case.words + case.bitmask_gap})"
    if case.vocab_size is not None:
        parts.append(f"vocab_size {case.vocab_size}")
    if case.indices is not None:
        parts.append(f"indices {list(case.indices)}")
    yield "  ".join(parts)


def reached(case: BitmaskApplyCase, answer: Answer) -> Iterator[str]:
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
    nightly, domain, keywords = scope.profile == "nightly", scope.domain, scope.keywords
    return [
        Stage(size, bitmask_apply_cases(size, domain=domain, keywords=keywords, nightly=nightly), n)
        for size, n in _SHARES.items()
    ]


CONTRACT = Contract(
    name="bitmask-apply",
    summary="Sets the logits of forbidden tokens to -inf, in place.",
    case_type=BitmaskApplyCase,
    signature=Signature(("logits", "bitmask"), ("vocab_size", "indices")),
    properties=(
        RUNS,
        MEMORY,
        Property("bitmask-unchanged", "The bitmask is left alone."),
        Property("forbidden", "Each forbidden token becomes -inf."),
        Property("allowed", "Each allowed token keeps its logit, bit for bit."),
        Property(
            "other-columns", "Columns past vocab_size are kept; past the mask, by convention."
        ),
        Property("other-rows", "Rows that indices leaves out are kept.", needs=("indices",)),
    ),
    examples=800,
    stages=stages,
    call=call,
    judge=judge,
    show=show,
    conventions={"uncovered": Option(("kept", "masked"), "columns past the bitmask's last word")},
    probes=(BitmaskApplyCase(Logits(64, (Recipe(),)), 1, ((-1,),)),),
    domain=domain_options(domains.BITMASK_APPLY),
    adapt=adapt,
    simpler=BitmaskApplyCase.simpler,
    reached=reached,
    advice=lambda case, failure, scope: batch_advice(case.logits, failure),
    cost=lambda case: case.logits.cost,
    digest=lambda case: case.digest,
)
