"""Makes dumps from the recorded views: clean ones, and ones with a cause planted on either side."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.gap.record import Sampling

SIDES = ("rollout", "trainer")
OTHER = "other"
"""The kind of a fault that has no cause of its own. No cause but `unexplained` is right for it."""


@dataclass(frozen=True)
class Dump:
    kind: str
    """The cause that was planted, `rounding` if none was, or OTHER."""
    fault: str
    side: str
    arrays: dict[str, np.ndarray]


def _in_bfloat16(values: np.ndarray) -> np.ndarray:
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


def _moved(values: np.ndarray, lags) -> np.ndarray:
    """Each row moved by its lag, with zeros in the gap that it leaves."""
    columns = np.arange(values.shape[1]) - np.reshape(lags, (-1, 1)) + np.zeros(values.shape, int)
    inside = (columns >= 0) & (columns < values.shape[1])
    return np.where(inside, np.take_along_axis(values, columns % values.shape[1], 1), 0)


def dumps(views: dict[str, np.ndarray], sampling: Sampling) -> Iterator[Dump]:
    """`views` holds the rows and columns of one recorded file that are to be used."""
    mask, tokens = views["mask"], views["tokens"]
    right = {side: views[f"{side}/full"] * mask for side in SIDES}
    for side in SIDES:
        own = {k.partition("/")[2]: v for k, v in views.items() if k.startswith(f"{side}/")}
        own = {name: np.where(mask, values, 0) for name, values in own.items()}
        for kind, fault, values in _faults(own, mask, sampling):
            yield Dump(kind, fault, side, {**right, side: values, "mask": mask, "tokens": tokens})


def _faults(own: dict, mask: np.ndarray, sampling: Sampling) -> Iterator[tuple]:
    def recorded(kind: str, *names: str) -> list[tuple]:
        return [(kind, name, own[name]) for name in names if name in own]

    right, rows = own["full"], np.arange(len(mask))
    yield from recorded("rounding", "full", "bfloat16-division", "bfloat16-softmax")
    yield "rounding", "saved-in-bfloat16", _in_bfloat16(right)
    # A logit near 20 less its log-sum-exp, both in bfloat16, is a multiple of 1/8.
    yield "rounding", "bfloat16-subtraction", np.round(own["bfloat16-division"] * 8) / 8

    yield from recorded("temperature", "temperature-x1.15", "temperature-x0.8")
    if sampling.temperature != 1:
        yield from recorded("temperature", "no-temperature", "temperature-twice")
    if sampling.cut != "greedy":
        cuts = ("top-p-0.9", "top-p-0.95", "top-k-20", "top-k-50", "min-p-0.05")
        yield from recorded("truncation", *cuts)

    columns, lengths = np.arange(mask.shape[1]), mask.sum(1, keepdims=True)
    yield "shift", "one-token-dropped", np.where(columns >= lengths // 2, _moved(right, -1), right)
    yield "shift", "array-late", _moved(right, 1)
    yield "shift", "array-early", _moved(right, -1)
    yield "shift", "array-by-padding", _moved(right, rows % 5 * 2 + 1)
    yield from recorded("shift", "logits-early", "logits-late")
    yield "shift", "labels-early", _moved(own["logits-late"], 1)
    yield "shift", "labels-late", _moved(own["logits-early"], -1)

    yield "order", "rows-rotated", np.roll(right, 1, 0)
    yield "order", "two-rows-swapped", right[[-1, *rows[1:-1], 0]]
    yield "order", "rows-reversed", right[::-1]

    in_the_middle = (columns >= lengths // 3) & (columns < 2 * lengths // 3)
    yield "placeholder", "tool-output", np.where(in_the_middle, 0, right)
    yield "placeholder", "all-but-the-first", np.where(columns > 0, 0, right)

    yield from recorded(OTHER, "presence-penalty", "repetition-penalty", "other-row-label")
    yield from recorded(OTHER, "weights-step-1e-05", "weights-step-0.0001", "weights-int8")
    yield from recorded(OTHER, "other-prompt", "padding-attended")
    yield OTHER, "base-2", right / np.log(2)
    yield OTHER, "base-10", right / np.log(10)
    yield OTHER, "divided-by-0.7", right / 0.7
    yield OTHER, "divided-by-0.9", right / 0.9
    yield OTHER, "constant-offset", right - 0.1
    yield OTHER, "running-sum", right.cumsum(1)
