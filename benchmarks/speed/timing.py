"""Side-by-side timing."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

FLOOR = "one pass"
_MOST_ROUNDS = 31


@dataclass(frozen=True)
class Contestant:
    run: Callable[[torch.Tensor], Any]
    in_place: bool = False
    """It gets a fresh copy of the input each time, made outside the timer."""


@dataclass(frozen=True)
class Race:
    """One input, and how each contestant did on it."""

    work: str
    data: str
    dtype: str
    rows: int
    vocab: int
    ms: dict[str, float]
    rounds: int
    wrong: list[str] = field(default_factory=list)
    """The contestants whose answers the oracle refused."""
    bytes: dict[str, int] = field(default_factory=dict)
    """What one rank gave to collectives."""
    threads: int | None = None
    """None is as many as the whole run has."""


def dtype_name(x: torch.Tensor) -> str:
    return str(x.dtype).removeprefix("torch.")


def captured(
    run: Callable[[torch.Tensor], torch.Tensor], x: torch.Tensor
) -> Callable[[torch.Tensor], torch.Tensor]:
    """A function that replays a CUDA graph of `run(x)`."""
    run(x)  # Compiles.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        answer = run(x)

    def replay(_: torch.Tensor) -> torch.Tensor:
        graph.replay()
        return answer

    return replay


def _timed(contestant: Contestant, x: torch.Tensor) -> tuple[float, Any]:
    given = x.clone() if contestant.in_place else x
    if x.is_cuda:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda.synchronize()
        start.record()
        answer = contestant.run(given)
        end.record()
        end.synchronize()
        ms = start.elapsed_time(end)
    else:
        began = time.perf_counter()
        answer = contestant.run(given)
        ms = 1e3 * (time.perf_counter() - began)
    return ms, given if answer is None else answer


def race(
    contestants: Mapping[str, Contestant],
    x: torch.Tensor,
    right: Callable[[Any], bool],
    *,
    seconds: float,
    rounds: int | None = None,
) -> tuple[dict[str, float], int, list[str]]:
    """Median milliseconds, the number of rounds, and who was wrong.

    The first round is checked, and warms up. Then the contestants take turns for about `seconds`.
    On a CPU, a call that outlasts that alone is not repeated: its first time stands.
    """
    first, wrong = {}, []
    for name, contestant in contestants.items():
        first[name], answer = _timed(contestant, x)
        if name != FLOOR and not right(answer):
            wrong.append(name)
        del answer
    again = [name for name in contestants if rounds or x.is_cuda or first[name] < 1e3 * seconds]
    times: dict[str, list[float]] = {name: [] for name in again}
    done, deadline = 0, time.perf_counter() + seconds
    while done < (rounds or 3) or (
        not rounds and done < _MOST_ROUNDS and time.perf_counter() < deadline
    ):
        for name in again:
            times[name].append(_timed(contestants[name], x)[0])
        done += 1
    medians = first | {name: statistics.median(each) for name, each in times.items()}
    return {name: round(ms, 4) for name, ms in medians.items()}, done, wrong


def available(
    makers: Mapping[str, Callable[[], Contestant]], not_run: dict[str, str]
) -> dict[str, Contestant]:
    """The contestants that load. The others go to `not_run`, with the reason."""
    found = {}
    for name, make in makers.items():
        try:
            found[name] = make()
        except Exception as error:  # An engine's import can raise anything.
            not_run[name] = f"{type(error).__name__}: {error}".splitlines()[0]
    return found
