"""The detection score: every planted fault and control over several seeds, with the corpus off.

    python -m benchmarks.score [--seeds 10] [--contract NAME] [--publish]

Exits with 1 if a fault is caught on fewer than 9 seeds in 10, or a control ever fails.
"""

import argparse
import dataclasses
import json
import multiprocessing
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import score_baseline
from maskcheck import registry
from maskcheck.corpus import jsonfile
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.results import Result
from suites import planted

BASELINE_SEEDS = 3
"""A miss costs a whole check, and a fixed grid varies little from seed to seed."""


@dataclass(frozen=True)
class Score:
    contract: str
    target: str
    is_fault: bool
    strict: bool
    caught: int
    """The seeds on which there was a finding."""
    cases: float | None
    seconds: float | None
    size: float | None
    """Medians over those seeds: cases and seconds to detection, and numbers in the shrunk case."""
    baseline_caught: int | None
    ran_on: str
    hardware: str


def _size(case: Any) -> int:
    """The values that a case holds, with a batch of logits counted as it expands."""
    if isinstance(case, dict):
        if {"width", "rows"} <= case.keys():
            return int(case["width"] * len(case["rows"]))
        return sum(map(_size, case.values()))
    return sum(map(_size, case)) if isinstance(case, list) else int(case is not None)


def _score(job: tuple[str, int, int]) -> Score:
    name, index, seeds = job
    entry, contract = planted.of(name)[index], registry.contract(name)

    def runs(contract: Any, seeds: int) -> list[Result]:
        options = Options(shipped=False, stop_at_first=True, isolate=entry.isolate, **entry.options)
        seeded = (dataclasses.replace(options, seed=seed) for seed in range(seeds))
        return [run_check(contract, entry.target, options) for options in seeded]

    results, baseline = runs(contract, seeds), None
    if entry.fails and name in score_baseline.BUILDERS:
        # With no probes, open conventions would hide faults. The faulty targets follow ours.
        ours = {
            key: dataclasses.replace(o, values=o.values[:1])
            for key, o in contract.conventions.options.items()
        }
        plain = dataclasses.replace(
            contract,
            cases=dataclasses.replace(
                contract.cases,
                stages=lambda scope: score_baseline.stages(name),
                aimed=lambda scope: (),
                simpler=lambda case: (),
            ),
            conventions=dataclasses.replace(contract.conventions, options=ours, probes=()),
        )
        baseline = sum(bool(result.findings) for result in runs(plain, BASELINE_SEEDS))
    first = [
        min(r.findings, key=lambda f: (f.after_cases, len(f.notes))) for r in results if r.findings
    ]

    def median(values: list[float]) -> float | None:
        return round(statistics.median(values), 2) if values else None

    return Score(
        contract=name,
        target=entry.target.__name__,
        is_fault=entry.fails is not None,
        strict=any(p.strict and p.name == entry.fails for p in contract.properties),
        caught=len(first),
        cases=median([finding.after_cases for finding in first]),
        seconds=median([finding.after_seconds for finding in first]),
        size=median([_size(finding.case["case"]) for finding in first]),
        baseline_caught=baseline,
        ran_on=results[0].where,
        hardware=results[0].environment["hardware"],
    )


def _table(head: list[str], rows: list[list[Any]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    cells = (
        [f"{c:g}" if isinstance(c, float) else "n/a" if c is None else str(c) for c in line]
        for line in lines
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _summary_row(name: str, scores: list[Score], seeds: int) -> list[Any]:
    faults, controls = [s for s in scores if s.is_fault], [s for s in scores if not s.is_fault]
    beside = [s.baseline_caught for s in faults if s.baseline_caught is not None]
    caught = [s for s in faults if s.caught]
    return [
        name,
        len(faults),
        f"{sum(s.caught for s in faults) / (len(faults) * seeds):.1%}",
        f"{sum(beside) / (len(beside) * BASELINE_SEEDS):.1%} of {len(beside)}" if beside else None,
        *(
            round(float(statistics.median(getattr(s, k) for s in caught)), 2)
            for k in ("cases", "seconds", "size")
        ),
        f"{sum(s.caught for s in controls)} in {len(controls) * seeds}",
    ]


def _markdown(scores: list[Score], seeds: int) -> str:
    measures = ["cases to detection", "seconds to detection", "values in the shrunk case"]
    names = dict.fromkeys(score.contract for score in scores)
    groups = {name: [s for s in scores if s.contract == name] for name in names} | {"all": scores}
    summary = _table(
        ["contract", "faults", "detected", "baseline", *measures, "false alarms"],
        [_summary_row(name, group, seeds) for name, group in groups.items()],
    )
    each = _table(
        [
            "contract",
            "fault",
            f"seeds caught, of {seeds}",
            f"baseline, of {BASELINE_SEEDS}",
            *measures,
        ],
        [
            [
                s.contract,
                s.target + " (strict)" * s.strict,
                s.caught,
                s.baseline_caught,
                s.cases,
                s.seconds,
                s.size,
            ]
            for s in scores
            if s.is_fault
        ],
    )
    where = ", ".join(sorted({score.ran_on for score in scores}))
    return (
        f"# Detection score\n\nWritten by `python -m benchmarks.score`: {seeds} seeds, on "
        f"{scores[0].hardware} ({where}). Cases, seconds and sizes are medians. "
        f"[The method](../docs/detection.md).\n\n{summary}\n\n## Each fault\n\n{each}\n"
    )


def _write(scores: list[Score], seeds: int, folder: Path) -> None:
    """Write the page and its data. Rows of contracts that were not run again are kept."""
    data = folder / "detection.json"
    earlier = json.loads(data.read_text()) if data.exists() else {}
    rerun = {score.contract for score in scores}
    if earlier.get("seeds") == seeds:
        scores = scores + [Score(**s) for s in earlier["scores"] if s["contract"] not in rerun]
    scores = sorted(
        scores, key=lambda score: [one.name for one in registry.contracts()].index(score.contract)
    )
    rows = ",\n".join(json.dumps(dataclasses.asdict(score)) for score in scores)
    jsonfile.write_text(data, f'{{"seeds": {seeds}, "scores": [\n{rows}\n]}}\n')
    jsonfile.write_text(folder / "detection.md", _markdown(scores, seeds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument(
        "--contract", action="append", choices=[one.name for one in registry.contracts()]
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--publish", action="store_true", help="write to reports/")
    args = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    names = args.contract or [one.name for one in registry.contracts()]
    jobs = [(name, index, args.seeds) for name in names for index in range(len(planted.of(name)))]
    scores, bad = [], 0
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for score in pool.map(_score, jobs):
            scores.append(score)
            wrong = score.caught < 0.9 * args.seeds if score.is_fault else score.caught > 0
            bad += wrong
            role = "fault" if score.is_fault else "control"
            print(
                f"{'BAD' if wrong else 'ok '} {score.contract} {role} {score.target}: "
                f"findings on {score.caught} of {args.seeds} seeds",
                flush=True,
            )
    folder = Path("reports" if args.publish else "reports/latest")
    _write(scores, args.seeds, folder)
    print(f"{bad} of {len(scores)} targets missed the mark; see {folder / 'detection.md'}")
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
