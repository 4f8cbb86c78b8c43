"""What a case of log-probs or entropy reached. Reports count these."""

from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.contracts.log_probs.call.outcome import Answer, results, runs_of
from maskcheck.contracts.log_probs.case import SoftmaxCase

_UNDERFLOWS = -104


def tags(case: SoftmaxCase, answers: Sequence[Answer]) -> Iterator[str]:
    logits, values = case.logits, results(answers)
    reached = {
        logits.dtype: True,
        "strided": logits.gap or case.sliced,
        "sequences": case.sequences,
        "per-row-temperature": isinstance(case.temperature, tuple),
        "greedy": 0 in case.temperatures,
        "keep-mask": not case.mask.all(),
        "top-k": case.top_k,
        "top-p": case.top_p,
        "neg-inf": np.isinf(logits.array).any(),
        "ignored-label": IGNORED_LABEL in (case.tokens or ()),
        "unlikely-token": case.tokens and values is not None and (values < _UNDERFLOWS).any(),
        "over-1024-rows": case.rows > 1024,
        "over-4096-rows": case.rows > 4096,
        "real-vocabulary": logits.width >= 32_000,
    }
    if case.sharding:
        ranks = len(runs_of(answers, "inference"))
        width = case.shard_width(ranks)
        shards = (case.live[:, rank * width : (rank + 1) * width] for rank in range(ranks))
        reached["padding"] = width * ranks > logits.width
        reached["whole-shard-masked"] = any(not shard.any(axis=1).all() for shard in shards)
        reached["subgroup"] = ranks < len(answers)
    yield from (tag for tag, holds in reached.items() if holds)
