"""What a case of a fused head reached. Reports count these."""

from collections.abc import Iterator, Sequence

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.contracts.heads.call.outcome import Answer, by_rank, first_inference
from maskcheck.contracts.heads.case import HeadCase


def tags(case: HeadCase, answers: Sequence[Answer]) -> Iterator[str]:
    has_entropy = first_inference(answers).entropy is not None
    reached = {
        case.hidden.dtype: True,
        "strided": case.contiguous() is not case,
        "sequences": case.sequences,
        "per-row-temperature": isinstance(case.temperature, tuple),
        "bias": case.bias is not None,
        "both-results-in-the-loss": has_entropy and case.loss.outputs == "both",
        "frozen-input": case.loss.frozen,
        "ignored-label": IGNORED_LABEL in case.tokens,
        "over-512-rows": case.rows > 512,
        "over-4096-rows": case.rows > 4096,
        "real-vocabulary": case.vocab >= 32_000,
        "tall-and-wide": case.rows > 128 and case.vocab > 1024,
    }
    if case.sharding:
        ranks = len(by_rank([answer.inference for answer in answers]))
        reached["padding"] = case.sharding.spare_columns or case.vocab % ranks
        reached["subgroup"] = ranks < len(answers)
    yield from (tag for tag, holds in reached.items() if holds)
