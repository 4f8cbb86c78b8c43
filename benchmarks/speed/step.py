"""A whole sampling step against llama.cpp's sampler chain, and its time as the rows grow."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from benchmarks.speed import logits as inputs
from benchmarks.speed.timing import FLOOR, Contestant, Race, dtype_name, race
from maskcheck.fast import Sampler, sample_tokens, verify_drafts

PEER = "llama.cpp"
COMMON = "step with top-k 50, top-p 0.9, temperature 0.8"
PENALISED = "step with those and three penalties"
NUCLEUS, TEMPERATURE, GREEDY = "step with top-p 0.9", "step with temperature 0.8", "greedy step"
_COMMON = {"top_k": 50, "top_p": 0.9, "temperature": 0.8}
_PENALTIES = {"repetition_penalty": 1.1, "frequency_penalty": 0.1, "presence_penalty": 0.1}
REQUESTS: dict[str, dict[str, Any]] = {
    COMMON: _COMMON,
    PENALISED: _COMMON | _PENALTIES,
    NUCLEUS: {"top_p": 0.9},
    TEMPERATURE: {"temperature": 0.8},
    GREEDY: {"temperature": 0},
}
HISTORY = 512
_ROUNDS = {1: 31, 32: 9}
"""For each number of rows."""
SCALING = "ten times the rows"
SCALING_ROWS = (32, 320)
_DRAFTS = 2


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _histories(rows: int, vocab: int) -> list[list[int]]:
    """Random ids, of which few repeat. A real history has fewer distinct ones, which is quicker."""
    generator = torch.Generator().manual_seed(0)
    return torch.randint(vocab, (rows, HISTORY), generator=generator).tolist()


def _sampler(requests: Sequence[Mapping[str, Any]], vocab: int) -> Callable[[torch.Tensor], Any]:
    sampler, rows = Sampler(vocab, len(requests), 0), list(range(len(requests)))
    for row, history in enumerate(_histories(len(rows), vocab)):
        sampler.admit(row, [], history, **requests[row])
    return lambda x: sampler.step(rows, x).tokens


def _is_plausible(logits: torch.Tensor, request: Mapping[str, Any], tokens: Any) -> bool:
    """Whether each token is one that its filters may keep, in either order of the temperature."""
    higher = logits > logits.gather(1, torch.as_tensor(tokens).long()[:, None])
    if request.get("temperature") == 0:
        return not higher.any()
    if "top_k" in request:
        pushed_down = HISTORY if "repetition_penalty" in request else 0
        return bool((higher.sum(1) < request["top_k"] + pushed_down).all())
    return bool(((logits.softmax(1) * higher).sum(1) < request.get("top_p", 1) + 1e-3).all())


def races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    if device != "cpu":
        return
    try:
        from benchmarks.speed.llama_cpp import LlamaCpp

        peer = LlamaCpp()
    except (ImportError, OSError, AttributeError) as error:
        not_run[PEER] = f"{type(error).__name__}: {error}"
        return
    for kind, every_row in inputs.every_kind(max(_ROUNDS), not_run):
        # Flat and tied rows are there to find where the peer wins, which one row shows.
        is_typical = kind in ("gaussian", "real")
        shapes = ((1, 1), (32, 1), (32, 2)) if is_typical else ((1, 1),)
        for (work, request), (rows, threads) in itertools.product(REQUESTS.items(), shapes):
            x = every_row[:rows]
            with _threads(threads):
                field = {
                    "fast": Contestant(_sampler([request] * rows, x.shape[1])),
                    PEER: Contestant(peer.stepper(request, _histories(*x.shape), x)),
                    FLOOR: Contestant(lambda x: x.amax(1)),
                }
                right = functools.partial(_is_plausible, x, request)
                result = race(field, x, right, seconds=0, rounds=_ROUNDS[rows])
            yield Race(work, kind, dtype_name(x), *x.shape, *result, threads=threads)


def _mixed_calls(logits: torch.Tensor) -> dict[str, Callable[[], Any]]:
    """Each function on a batch in which the rows take turns among the requests."""
    rows, vocab = logits.shape
    fewest = SCALING_ROWS[0]  # A larger batch repeats this one's requests, so the mix is the same.
    requests = list(itertools.islice(itertools.cycle(REQUESTS.values()), fewest)) * (rows // fewest)
    step = _sampler(requests, vocab)
    filters = {
        name: torch.tensor([request.get(name, off) for request in requests])
        for name, off in (("temperature", 1.0), ("top_k", 0), ("top_p", 1.0))
    }
    # Each row of the batch is one request's, and the same at each of its drafts.
    target = logits.softmax(1)[:, None].expand(-1, _DRAFTS + 1, -1)
    draft = target[:, :1].roll(1, 0).expand(-1, _DRAFTS, -1)
    drafts, greedy = draft.argmax(2), filters["temperature"] == 0
    return {
        "Sampler": lambda: step(logits),
        "sample_tokens": lambda: sample_tokens(logits, **filters),
        "verify_drafts": lambda: verify_drafts(target, draft, drafts, greedy=greedy),
    }


def scaling(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    """The two sizes take turns, so neither finds its rows in the cache."""
    if device != "cpu":
        return
    for dtype in inputs.DTYPES:
        batches = [inputs.synthetic("gaussian", rows, 151_936).to(dtype) for rows in SCALING_ROWS]
        calls = {len(x): _mixed_calls(x) for x in batches}
        names = list(calls[SCALING_ROWS[0]])
        field = {
            f"{name} {rows}": Contestant(lambda _, call=calls[rows][name]: call())
            for name in names
            for rows in SCALING_ROWS
        }
        with _threads(1):
            ms, rounds, _ = race(field, batches[0], lambda _: True, seconds=0, rounds=9)
        for x in batches:
            times = {f"fast, {name}": ms[f"{name} {len(x)}"] for name in names}
            yield Race(SCALING, "gaussian", dtype_name(x), *x.shape, times, rounds, threads=1)
