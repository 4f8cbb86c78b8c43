"""The results as a page and a plot."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import step
from benchmarks.speed.bitmask import APPLY, ONE_VALID, VALID
from benchmarks.speed.keep_mask import BOTH, TOP_P, WORK
from benchmarks.speed.sample import DRAW
from benchmarks.speed.sharded import GATHER
from benchmarks.speed.timing import FLOOR, Race


@dataclass(frozen=True)
class Goal:
    work: str
    data: str
    peer: str
    ratio: float
    rows: int = 32
    dtype: str = "float32"
    threads: int | None = None


_STEP_RATIOS = {
    step.COMMON: 2,
    step.PENALISED: 8,
    step.NUCLEUS: 20,
    step.TEMPERATURE: 3,
    step.GREEDY: 2,
}
_MOST_GROWTH = 11
"""Ten times the rows may take this many times as long."""

# Set for the default back end on 2 CPU cores, at a vocabulary of 151,936 or the real model's own.
GOALS = (
    Goal(BOTH, "gaussian", "transformers", 80),
    Goal(BOTH, "gaussian", "transformers", 30, rows=1),
    Goal(TOP_P, "gaussian", "transformers", 20),
    Goal(TOP_P, "real", "sort", 15),
    Goal(DRAW, "gaussian", "transformers", 10),
    *(Goal(APPLY, "half allowed", "xgrammar-cpu", 4, rows=rows) for rows in (32, 1)),
    *(Goal(APPLY, "all allowed", "xgrammar-cpu", 1, rows=rows) for rows in (32, 1)),
    Goal(ONE_VALID, "about one token allowed", "torch.any", 1, rows=1, dtype="int32"),
    Goal(VALID, "about one token allowed", "any per row", 10, rows=256, dtype="int32"),
    *(Goal(f"sharded, {work}", "gaussian", GATHER, 8, dtype="bfloat16") for work in WORK),
    *(
        Goal(work, "gaussian", step.PEER, ratio, rows=rows, threads=1)
        for work, ratio in _STEP_RATIOS.items()
        for rows in (1, 32)
    ),
)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    lines = [head, ["---"] * len(head), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if body else "None."


def _shape(race: Race) -> str:
    threads = {None: "", 1: ", 1 thread"}.get(race.threads, f", {race.threads} threads")
    return f"{race.data}, {race.dtype}, {race.rows} x {race.vocab:,}{threads}"


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _goal_rows(races: Sequence[Race]) -> Iterator[list[str]]:
    for goal in GOALS:
        key = (goal.work, goal.data, goal.rows, goal.dtype, goal.threads)
        for race in races:
            if (
                (race.work, race.data, race.rows, race.dtype, race.threads) == key
                and (race.vocab == 151_936 or race.data == "real")
                and goal.peer in race.ms
            ):
                costs: Mapping[str, float] = race.bytes or race.ms
                ratio = costs[goal.peer] / costs["fast"]
                measured = f"{ratio:.1f}x {'fewer bytes' if race.bytes else 'as fast'}"
                verdict = _verdict(ratio >= goal.ratio)
                yield [race.work, _shape(race), goal.peer, measured, f"{goal.ratio}x", verdict]


def _growth_rows(races: Sequence[Race]) -> Iterator[list[str]]:
    scaling = [race for race in races if race.work == step.SCALING]
    for few, many in zip(scaling[::2], scaling[1::2], strict=True):
        for name, ms in many.ms.items():
            growth = ms / few.ms[name]
            work, against = f"{step.SCALING}: {name}", f"{few.rows} rows"
            measured, target = f"{growth:.1f}x as long", f"at most {_MOST_GROWTH}x"
            yield [work, _shape(many), against, measured, target, _verdict(growth <= _MOST_GROWTH)]


def goals(races: Sequence[Race]) -> str:
    rows = [*_goal_rows(races), *_growth_rows(races)]
    return _table(["work", "input", "against", "ours", "target", ""], rows)


def _step_rows(races: Sequence[Race]) -> Iterator[list[str]]:
    for work in step.REQUESTS:
        for race in (race for race in races if race.work == work):
            ours = race.ms["fast"]
            ratios = (race.ms[step.PEER] / ours, ours / race.ms[FLOOR])
            yield [work, _shape(race), *(f"{ratio:.1f}" for ratio in ratios)]


def _peer_wins(races: Sequence[Race]) -> Iterator[list[str]]:
    for race in races:
        ours = [name for name in race.ms if name.startswith("fast")]
        peers = [name for name in race.ms if name not in (*ours, FLOOR)]
        for mine in ours:
            for peer in peers:
                if (ratio := race.ms[mine] / race.ms[peer]) > 1:
                    yield [race.work, _shape(race), mine, peer, f"{ratio:.2f}x"]


def _cell(race: Race, name: str) -> str:
    if name not in race.ms:
        return ""
    sent = f" ({race.bytes[name]:,} bytes)" if race.bytes else ""
    return f"{race.ms[name]:.3f}{sent}{' **wrong**' if name in race.wrong else ''}"


def page(
    races: Sequence[Race], setting: Mapping[str, str], not_run: Mapping[str, str], plot: str | None
) -> str:
    parts = [
        f"# Benchmark results on {setting['device']}",
        "Written by `python -m benchmarks.speed`. CONTRIBUTING.md gives the method.",
        _table(["setting", "value"], setting.items()),
    ]
    if setting["device"] == "cpu":
        parts += ["## Targets", goals(races)]
    if plot:
        parts.append(f"![How many times as fast as the sort path each keep mask is]({plot})")
    if beside_peer := list(_step_rows(races)):
        head = ["work", "input", f"times as fast as {step.PEER}", f"times as long as {FLOOR}"]
        parts += [f"## A step beside {step.PEER}", _table(head, beside_peer)]
    parts += [
        "## Where a peer wins",
        _table(["work", "input", "ours", "peer", "the peer is faster by"], _peer_wins(races)),
        "## Not run",
        _table(["what", "why"], not_run.items()),
        "## Every time, in milliseconds",
    ]
    for work in dict.fromkeys(race.work for race in races):
        group = [race for race in races if race.work == work]
        names = list(dict.fromkeys(name for race in group for name in race.ms))
        rows = ([_shape(race), *(_cell(race, name) for name in names)] for race in group)
        parts += [f"### {work}", _table(["input", *names], rows)]
    return "\n\n".join(parts) + "\n"


def draw(races: Sequence[Race], title: str, path: Path) -> None:
    """One line for each keep-mask input, and one mark on it for each contestant."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 10), layout="constrained")
    for axes, work in zip(figure.subplots(1, 2, sharex=True, sharey=True), WORK, strict=True):
        group = [race for race in races if race.work == work][::-1]
        labels = [_shape(race) for race in group]
        for name in [name for name in group[0].ms if name != "sort"]:
            style = {"marker": "|", "color": "grey"} if name == FLOOR else {"s": 18}
            axes.scatter([r.ms["sort"] / r.ms[name] for r in group], labels, label=name, **style)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", title=work, xlabel="times as fast as the sort path")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(y=0.02)
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=7)
    figure.suptitle(title)
    figure.savefig(path, dpi=90)
