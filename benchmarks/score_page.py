"""Writes the detection score as a page, and as the data behind it."""

import dataclasses
import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from maskcheck import registry
from maskcheck.corpus import jsonfile


@dataclass(frozen=True)
class Score:
    contract: str
    target: str
    is_fault: bool
    strict: bool
    aimed: bool
    """An aimed case caught it, so no seed was run."""
    runs: int
    caught: int
    """The seeds that were run, and those on which there was a finding."""
    cases: float | None
    """The median number of cases up to the first finding."""
    baseline_runs: int
    baseline_caught: int
    ran_on: str
    hardware: str

    @property
    def is_right(self) -> bool:
        """A fault was caught on every seed, and a control on none."""
        return self.caught == (self.runs if self.is_fault else 0)

    @property
    def seeds_caught(self) -> str:
        return "all (aimed)" if self.aimed else f"{self.caught} of {self.runs}"


def _table(head: list[str], rows: list[list[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if value is None:
        return "n/a"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _baseline(scores: list[Score]) -> str | None:
    runs = sum(score.baseline_runs for score in scores)
    return f"{sum(score.baseline_caught for score in scores)} of {runs}" if runs else None


def _summary_row(name: str, scores: list[Score]) -> list[object]:
    faults = [score for score in scores if score.is_fault]
    controls = [score for score in scores if not score.is_fault]
    cases = [fault.cases for fault in faults if fault.cases is not None]
    return [
        name,
        len(faults),
        sum(fault.is_right for fault in faults),
        sum(fault.aimed for fault in faults),
        statistics.median(cases) if cases else None,
        _baseline(faults),
        f"{sum(one.caught for one in controls)} in {sum(one.runs for one in controls)}",
    ]


def _fault_row(fault: Score) -> list[object]:
    name = f"{fault.target} (strict)" if fault.strict else fault.target
    return [fault.contract, name, fault.seeds_caught, fault.cases, _baseline([fault])]


def _markdown(scores: list[Score]) -> str:
    names = dict.fromkeys(score.contract for score in scores)
    groups = {name: [score for score in scores if score.contract == name] for name in names}
    measures = ["cases to detection", "baseline runs that caught it"]
    summary = _table(
        [
            "contract",
            "faults",
            "caught on every seed",
            "of those, aimed",
            *measures,
            "false alarms",
        ],
        [_summary_row(name, group) for name, group in {**groups, "all": scores}.items()],
    )
    each = _table(
        ["contract", "fault", "seeds caught", *measures],
        [_fault_row(score) for score in scores if score.is_fault],
    )
    where = ", ".join(sorted({score.ran_on for score in scores}))
    return (
        f"# Detection score\n\nWritten by `python -m benchmarks.score`, on {scores[0].hardware} "
        f"({where}). Cases are medians. [The method](../docs/explanation/detection.md).\n\n"
        f"{summary}\n\n## Each fault\n\n{each}\n"
    )


def write(scores: list[Score], folder: Path) -> None:
    """Rows of contracts that were not run again are kept."""
    data = folder / "detection.json"
    earlier = json.loads(data.read_text())["scores"] if data.exists() else []
    fields = {field.name for field in dataclasses.fields(Score)}
    rerun = {score.contract for score in scores}
    kept = [
        Score(**row) for row in earlier if row.keys() == fields and row["contract"] not in rerun
    ]
    order = [contract.name for contract in registry.contracts()]
    scores = sorted([*scores, *kept], key=lambda score: order.index(score.contract))
    rows = ",\n".join(json.dumps(dataclasses.asdict(score)) for score in scores)
    jsonfile.write_text(data, f'{{"scores": [\n{rows}\n]}}\n')
    jsonfile.write_text(folder / "detection.md", _markdown(scores))
