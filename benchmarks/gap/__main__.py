"""Writes reports/gap.md: how often `maskcheck gap` names the cause that was planted.

    python -m benchmarks.gap [--calibration] [--cache FOLDER]

It needs transformers. The first run downloads three small models, and samples from them for about a
quarter of an hour on one core.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.gap import plant, record
from maskcheck import explain_gap

PAGE = Path(__file__).parents[2] / "reports" / "gap.md"
KINDS = ("rounding", "temperature", "truncation", "shift", "order", "placeholder")
INTRODUCTION = """\
# How often `maskcheck gap` names the right cause

`python -m benchmarks.gap` writes this page. It samples on a CPU, in bfloat16, from
{models}.
The rollout is cached decoding, and the trainer is one full forward pass. The temperatures go from
0.5 to 1.2, and the responses from 48 to 256 tokens, with top-p, with top-k, with neither, and
greedily. [Each fault](../benchmarks/gap/plant.py) is planted on each side in turn, so the dumps of
one recording share their tokens, and are not independent trials.

The thresholds were set on the responses to every third prompt, and this page scores the other
prompts. Three of the rules rest on those too: the ones for a running sum, for a swapped pair of
rows, and for a gap that follows the token id.

A cell gives the dumps that were named right, out of those that were made. "Wrong cause" counts the
dumps of all kinds that got a name other than their own, `rounding` or `unexplained`.
"""


@dataclass(frozen=True)
class Size:
    name: str
    rows: int | None = None
    columns: int | None = None
    with_ids: bool = True


SIZES = (
    Size("whole"),
    Size("whole, no token ids", with_ids=False),
    Size("8 x 64", 8, 64),
    Size("4 x 32", 4, 32),
    Size("2 x 16", 2, 16),
)


@dataclass
class Score:
    tokens: list[int] = field(default_factory=list)
    answers: Counter = field(default_factory=Counter)
    """By the planted kind and the cause that was named."""
    misses: defaultdict = field(default_factory=lambda: defaultdict(list))
    """The recordings, by the fault and the cause that was named."""

    def add(self, dump: plant.Dump, recording: str, with_ids: bool) -> None:
        gap = explain_gap(**{**dump.arrays, "tokens": dump.arrays["tokens"] if with_ids else None})
        self.tokens.append(gap.tokens)
        self.answers[dump.kind, gap.cause.value] += 1
        if gap.cause != ("unexplained" if dump.kind == plant.OTHER else dump.kind):
            self.misses[dump.kind, dump.fault, gap.cause.value].append(recording)

    def cell(self, kind: str, right: str) -> str:
        total = sum(count for (planted, _), count in self.answers.items() if planted == kind)
        return f"{self.answers[kind, right]}/{total}"

    @property
    def wrong(self) -> dict[tuple[str, str, str], list[str]]:
        no_name = ("rounding", "unexplained")
        return {key: found for key, found in self.misses.items() if key[2] not in no_name}


def measure(cache: Path, calibration: bool) -> dict[Size, Score]:
    scores = {size: Score() for size in SIZES}
    for model, samplings in record.MODELS.items():
        record.record(cache, model, samplings)
        for sampling in samplings:
            path = record.path_of(cache, model, sampling)
            views = dict(np.load(path))
            prompts = np.arange(sampling.rows) // 2
            rows = np.flatnonzero((prompts % 3 == 0) == calibration)
            for size, score in scores.items():
                part = {k: v[rows[: size.rows], : size.columns] for k, v in views.items()}
                for dump in plant.dumps(part, sampling):
                    score.add(dump, path.stem, size.with_ids)
    return scores


def table(rows: list[list[str]]) -> str:
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def listed(misses: dict[tuple[str, str, str], list[str]]) -> list[list[str]]:
    return [
        [*key, str(len(recordings)), ", ".join(dict.fromkeys(recordings))]
        for key, recordings in sorted(misses.items())
    ]


def page(scores: dict[Size, Score]) -> str:
    totals = [["dump", "tokens", *KINDS, "other faults, `unexplained`", "wrong cause"]]
    for size, score in scores.items():
        cells = [score.cell(kind, kind) for kind in KINDS]
        others = score.cell(plant.OTHER, "unexplained")
        span = " to ".join(f"{n:,}" for n in sorted({min(score.tokens), max(score.tokens)}))
        wrong = f"{sum(map(len, score.wrong.values()))}/{len(score.tokens):,}"
        totals.append([size.name, span, *cells, others, wrong])
    head = ["planted", "fault", "named", "dumps", "recordings"]
    wrong_causes = [[size.name, *row] for size in SIZES for row in listed(scores[size].wrong)]
    models = ", ".join(name.partition("/")[2] for name in record.MODELS)
    return "\n".join(
        [
            INTRODUCTION.format(models=models),
            table(totals),
            "## Every miss on the whole dumps\n",
            table([head, *listed(scores[SIZES[0]].misses)]),
            "## Every wrong cause\n",
            table([["dump", *head], *wrong_causes]),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gap")
    text = "score the prompts that the thresholds are set on, and write no page"
    parser.add_argument("--calibration", action="store_true", help=text)
    cache = Path(tempfile.gettempdir()) / "maskcheck-gap"
    parser.add_argument("--cache", type=Path, default=cache, help="where the recordings are kept")
    args = parser.parse_args()
    text = page(measure(args.cache, args.calibration))
    if not args.calibration:
        PAGE.write_text(text)
    print(text)


if __name__ == "__main__":
    main()
