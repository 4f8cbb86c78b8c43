"""The detection score: every planted fault and control over several seeds, with the corpus off.

    python -m benchmarks.score [--seeds 10] [--contract NAME] [--publish]

Exits with 1 if a fault is missed on any seed, or a control ever fails.
"""

import argparse
import functools
import multiprocessing
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import score_baseline, score_page
from benchmarks.score_page import Score
from maskcheck import registry
from maskcheck.runner import targets
from maskcheck.runner.examiner import Examiner, open_examiner
from maskcheck.runner.options import Options
from maskcheck.runner.results import PROBE
from maskcheck.runner.search import Search
from suites import planted


@dataclass(frozen=True)
class Seeds:
    """How many seeds each kind of run gets. A control and a miss each cost a whole check."""

    faults: int
    controls: int
    baseline: int


class _Found(Exception):
    """Ends a search at its first fault, before any shrinking."""


def _raise_found(*_: object) -> None:
    raise _Found


def _cases_to_first_fault(examiner: Examiner, seed: int) -> int | None:
    """Runs the cases of a check in its order. None if they all pass."""
    search = Search(examiner, examiner.options, progress=lambda done: None, keep=_raise_found)
    try:
        if doubt := examiner.recognised.doubt:
            search.try_case(doubt.case, PROBE)
        search.run_cases((PROBE, probe) for probe in examiner.contract.conventions.probes)
        search.run_generated(examiner.examples, seed)
    except _Found:
        return search.tally.cases
    return None


def _score(seeds: Seeds, name: str, index: int) -> Score:
    entry, contract = planted.of(name)[index], registry.contract(name)
    strict = any(claim.strict and claim.name == entry.fails for claim in contract.properties)
    # A strict property is checked only when it is named.
    named: dict[str, Any] = {"properties": [entry.fails]} if strict else {}
    options = Options(isolate=entry.isolate, **(named | dict(entry.options)))
    # The target is loaded once for all seeds, since ranks take longer to start than to fail.
    with open_examiner(contract, targets.resolve(name, entry.target), options) as examiner:
        # Every seed runs the same aimed cases, so one run speaks for all.
        aimed = entry.aimed and _aimed_cases_fail(examiner)
        wanted = seeds.faults if entry.fails else seeds.controls
        runs = 0 if aimed else wanted
        counts = [_cases_to_first_fault(examiner, seed) for seed in range(runs)]
        found_after = [count for count in counts if count is not None]

        has_baseline = entry.fails is not None and name in score_baseline.BUILDERS
        baseline_runs = seeds.baseline if has_baseline else 0
        baseline_caught = sum(
            _cases_to_first_fault(score_baseline.conventional(examiner), seed) is not None
            for seed in range(baseline_runs)
        )
        return Score(
            contract=name,
            target=entry.target.__name__,
            is_fault=entry.fails is not None,
            strict=strict,
            aimed=aimed,
            runs=runs,
            caught=len(found_after),
            cases=statistics.median(found_after) if found_after else None,
            baseline_runs=baseline_runs,
            baseline_caught=baseline_caught,
            ran_on=examiner.host.loaded.where,
            hardware=examiner.host.loaded.environment["hardware"],
        )


def _aimed_cases_fail(examiner: Examiner) -> bool:
    search = Search(examiner, examiner.options, progress=lambda done: None, keep=_raise_found)
    try:
        search.run_cases((PROBE, case) for case in examiner.contract.cases.aimed(examiner.scope))
    except _Found:
        return True
    return False


def main() -> int:
    names = [contract.name for contract in registry.contracts()]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--control-seeds", type=int, help="as --seeds by default")
    parser.add_argument("--baseline-seeds", type=int, default=1, help="a fixed grid varies little")
    parser.add_argument("--contract", action="append", choices=names)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--publish", action="store_true", help="write to reports/")
    args = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    seeds = Seeds(args.seeds, args.control_seeds or args.seeds, args.baseline_seeds)
    folder = Path("reports" if args.publish else "reports/latest")

    scores = []
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for name in args.contract or names:
            score_one = functools.partial(_score, seeds, name)
            for score in pool.map(score_one, range(len(planted.of(name)))):
                print("ok " if score.is_right else "BAD", name, score.target, score.seeds_caught)
                sys.stdout.flush()
                scores.append(score)
            score_page.write(scores, folder)
    wrong = sum(not score.is_right for score in scores)
    print(f"{wrong} of {len(scores)} targets missed the mark; see {folder / 'detection.md'}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
