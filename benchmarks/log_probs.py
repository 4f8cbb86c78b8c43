"""Log-probs and entropy, forward and backward: maskcheck.fast beside TRL's and verl's helpers.

    .venv-engines/bin/python -m benchmarks.log_probs

It runs on the CPU of a Linux machine, needs about 10 GB, and writes reports/log-probs.json.
"""

import argparse
import ctypes
import functools
import importlib.metadata
import json
import os
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from maskcheck import fast
from maskcheck.kit import lift

TEMPERATURE = 0.7
DISTINCT_ROWS = 128
"""The batch repeats this many rows, so that its float64 reference is cheap."""

Contestant = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Score:
    work: str
    name: str
    seconds: float
    extra_memory: float
    """The peak beyond the logits and their gradient, as a share of the logits."""
    mean_error: float
    worst_error: float
    rounds: int


def _helpers(module: str, *names: str) -> list[Any]:
    return [lift(f"{module}:{name}") for name in names]


def contestants(work: str) -> dict[str, Contestant]:
    """Each helper on bfloat16 logits, as its trainer calls it, and on logits cast up first."""
    trl_log_probs, trl_entropy = _helpers(
        "trl.trainer.utils", "selective_log_softmax", "entropy_from_logits"
    )
    verl_log_probs, verl_entropy, verl_chunked = _helpers(
        "verl.utils.torch_functional",
        "logprobs_from_logits_v2",
        "entropy_from_logits",
        "entropy_from_logits_with_chunking",
    )

    def verl_scaled(logits: Tensor) -> Tensor:
        return logits / torch.tensor(TEMPERATURE).to(logits.dtype)

    def ours(backend: Any, logits: Tensor, tokens: Tensor) -> Tensor:
        if work == "entropy":
            return fast.entropy(logits, temperature=TEMPERATURE, backend=backend)
        return fast.token_log_probs(logits, tokens, temperature=TEMPERATURE, backend=backend)

    theirs: dict[str, Contestant] = {
        "TRL": lambda x, tokens: trl_log_probs(x, tokens, TEMPERATURE),
        "TRL, cast up first": lambda x, tokens: trl_log_probs(x.float(), tokens, TEMPERATURE),
        "verl": lambda x, tokens: verl_log_probs(verl_scaled(x), tokens),
        "verl, cast up first": lambda x, tokens: verl_log_probs(verl_scaled(x.float()), tokens),
    }
    if work == "entropy":
        theirs = {
            "TRL": lambda x, _: trl_entropy(x / TEMPERATURE),
            "TRL, cast up first": lambda x, _: trl_entropy(x.float() / TEMPERATURE),
            "verl": lambda x, _: verl_entropy(verl_scaled(x)),
            "verl, cast up first": lambda x, _: verl_chunked(verl_scaled(x.float())),
        }
    return {
        "maskcheck.fast, Numba": functools.partial(ours, "numba"),
        "maskcheck.fast, torch": functools.partial(ours, "torch"),
        **theirs,
    }


def _resident(field: str) -> int:
    match = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert match
    return 1024 * int(match[1])


def _run(contestant: Contestant, logits: Tensor, tokens: Tensor) -> tuple[Tensor, float, float]:
    """The result, the seconds and the extra memory of one forward and backward pass."""
    logits = logits.detach().requires_grad_()
    upstream = torch.linspace(-1, 1, len(logits))
    # Give back what earlier runs left in the allocator, and start the high-water mark afresh.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, began = _resident("VmRSS"), time.perf_counter()
    result = contestant(logits, tokens)
    result.backward(upstream.to(result.dtype))
    seconds = time.perf_counter() - began
    extra = max(0, _resident("VmHWM") - before - logits.nbytes)
    return result.detach(), seconds, extra / logits.nbytes


def race(work: str, rows: int, vocab: int, rounds: int) -> list[Score]:
    torch.manual_seed(0)
    distinct = (torch.randn(DISTINCT_ROWS, vocab) * 3).bfloat16()
    exact = (distinct.double() / TEMPERATURE).log_softmax(-1)
    sampled = torch.multinomial(exact.exp(), 1)
    right = -(exact.exp() * exact).sum(-1) if work == "entropy" else exact.gather(1, sampled)[:, 0]
    repeat = torch.arange(rows) % DISTINCT_ROWS
    logits, tokens, right = distinct[repeat], sampled[repeat, 0], right[repeat]
    del exact

    field = contestants(work)
    for contestant in field.values():
        _run(contestant, logits[:4], tokens[:4])  # Compiles, and starts the threads.
    runs: dict[str, list[tuple[Tensor, float, float]]] = {name: [] for name in field}
    for _ in range(rounds):
        for name, contestant in field.items():
            runs[name].append(_run(contestant, logits, tokens))
    scores = []
    for name, each in runs.items():
        results, seconds, memory = zip(*each, strict=True)
        errors = (results[0].double() - right).abs()
        timing = (statistics.median(seconds), max(memory))
        error = (float(errors.mean()), float(errors.max()))
        scores.append(Score(work, name, *timing, *error, rounds))
    return scores


def table(scores: list[Score]) -> str:
    peers = [s for s in scores if s.name.endswith("cast up first")]
    fastest = min(peer.seconds for peer in peers)
    lines = [
        f"| {scores[0].work} | seconds | against the fastest helper in float32 | extra memory "
        "| mean error, nats | worst error, nats |",
        "| --- | --- | --- | --- | --- | --- |",
    ]
    lines += [
        f"| {s.name} | {s.seconds:.2f} | {s.seconds / fastest:.2f} | {s.extra_memory:.1%} "
        f"| {s.mean_error:.2g} | {s.worst_error:.2g} |"
        for s in scores
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2048)
    parser.add_argument("--vocab", type=int, default=151_936)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", choices=("log-probs", "entropy"), action="append")
    parser.add_argument("--out", type=Path, default=Path("reports/log-probs.json"))
    given = parser.parse_args()

    packages = ("torch", "numba", "trl", "verl")
    setting = {
        "rows": given.rows,
        "vocab": given.vocab,
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "versions": {name: importlib.metadata.version(name) for name in packages},
    }
    scores = []
    for work in given.work or ("log-probs", "entropy"):
        raced = race(work, given.rows, given.vocab, given.rounds)
        print(table(raced), end="\n\n", flush=True)
        scores += map(asdict, raced)
    given.out.write_text(json.dumps({**setting, "scores": scores}, indent=1) + "\n")


if __name__ == "__main__":
    main()
