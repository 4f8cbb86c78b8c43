"""The keep mask against sorting."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from benchmarks.speed import logits as inputs
from benchmarks.speed.timing import FLOOR, Contestant, Race, available, captured, dtype_name, race
from maskcheck.fast import sampling_keep_mask
from maskcheck.oracle import keep_mask as oracle

BOTH, TOP_P = "top-k 50, top-p 0.9", "top-p 0.9"
WORK: dict[str, dict[str, Any]] = {BOTH: {"top_k": 50, "top_p": 0.9}, TOP_P: {"top_p": 0.9}}
CHECKED_ROWS = 2
ROWS = (1, 32, 128)


def sort_path(logits: torch.Tensor, *, top_p: float, top_k: int | None = None) -> torch.Tensor:
    """The usual method: in float32, sort, cut, softmax, sum, cut, and scatter back."""
    ascending, order = logits.float().sort()
    if top_k:
        ascending.masked_fill_(ascending < ascending[:, -top_k, None], -math.inf)
    dropped = ascending.softmax(1).cumsum_(1) <= 1 - top_p
    dropped[:, -1] = False
    return torch.empty_like(ascending).scatter_(
        1, order, ascending.masked_fill_(dropped, -math.inf)
    )


def _transformers(*, top_p: float, top_k: int | None = None) -> Contestant:
    from transformers import LogitsProcessorList, TopKLogitsWarper, TopPLogitsWarper

    warpers = LogitsProcessorList([TopKLogitsWarper(top_k)] if top_k else [])
    warpers.append(TopPLogitsWarper(top_p))
    return Contestant(lambda x: warpers(None, x.float()))


def _vllm(triton: bool, device: str, *, top_p: float, top_k: int | None = None) -> Contestant:
    if triton:
        from vllm.v1.sample.ops.topk_topp_triton import apply_top_k_top_p_triton as apply
    else:
        from vllm.v1.sample.ops.topk_topp_sampler import apply_top_k_top_p_pytorch as apply

    def run(x: torch.Tensor) -> Any:
        k = x.new_full((len(x),), top_k, dtype=torch.int32) if top_k else None
        return apply(x.float(), k, x.new_full((len(x),), top_p, dtype=torch.float32))

    run(torch.zeros(2, 128, device=device))  # It may import, and then fail to compile.
    return Contestant(run, in_place=True)


def _flashinfer(*, top_p: float, top_k: int | None = None) -> Contestant:
    from flashinfer.sampling import top_k_mask_logits, top_p_renorm_probs

    def run(x: torch.Tensor) -> Any:
        left = top_k_mask_logits(x.float(), top_k) if top_k else x.float()
        return top_p_renorm_probs(left.softmax(1), top_p) > 0

    run(torch.zeros(2, 128, device="cuda"))  # Its first call compiles, which needs nvcc.
    return Contestant(run)


def _in_a_graph(mask_of: Callable[[torch.Tensor], torch.Tensor]) -> Contestant:
    """Replays a CUDA graph, which the first, untimed call on each input captures."""
    # A tensor's hash is its identity.
    graph_for = functools.lru_cache(maxsize=3)(functools.partial(captured, mask_of))

    def replay(x: torch.Tensor) -> torch.Tensor:
        return graph_for(x)(x)

    replay(torch.zeros(2, 128, device="cuda"))
    return Contestant(replay)


def _contestants(work: str, device: str, not_run: dict[str, str]) -> dict[str, Contestant]:
    given = WORK[work]
    sampling_keep_mask(torch.zeros(1, 2, device=device))  # Loads the kernels, or compiles them.
    makers: dict[str, Callable[[], Contestant]] = {
        "fast": lambda: Contestant(functools.partial(sampling_keep_mask, **given)),
        "fast-torch": lambda: Contestant(
            functools.partial(sampling_keep_mask, **given, backend="torch")
        ),
        "sort": lambda: Contestant(functools.partial(sort_path, **given)),
        "transformers": lambda: _transformers(**given),
        "vllm-sort": lambda: _vllm(False, device, **given),
    }
    on_gpu: dict[str, Callable[[], Contestant]] = {
        "fast-triton": lambda: Contestant(
            lambda x: sampling_keep_mask(x, **given, backend="triton")
        ),
        "fast-triton, in a graph": lambda: _in_a_graph(
            functools.partial(sampling_keep_mask, **given, backend="triton")
        ),
        "vllm-triton": lambda: _vllm(True, device, **given),
        "flashinfer": lambda: _flashinfer(**given),
    }
    if device == "cpu":
        not_run.update(dict.fromkeys(on_gpu, "needs a GPU"))
    else:
        del makers["fast-torch"]  # It is the default there.
    found = available(makers if device == "cpu" else makers | on_gpu, not_run)
    return found | {FLOOR: Contestant(lambda x: x.amax(1))}


def judge(logits: torch.Tensor, work: str) -> Callable[[torch.Tensor], bool]:
    """Whether the first rows of an answer are right, under any convention for ties."""
    rows = logits[:CHECKED_ROWS].float().cpu()
    params = oracle.Params(**WORK[work])
    ties = [
        oracle.Conventions("sequential", k, p) for k in ("all", "split") for p in ("all", "split")
    ]
    rankings = [oracle.Ranking(row, 1.0, oracle.PRECISIONS["float32"]) for row in rows.tolist()]
    cuts = [set().union(*(oracle.right_cuts(r, params, c) for c in ties)) for r in rankings]

    def right(answer: torch.Tensor) -> bool:
        masks = answer[:CHECKED_ROWS].cpu()
        masks = masks if masks.dtype == torch.bool else masks > -math.inf
        return all(
            int(kept.sum()) in counts
            and not ranking.outranks(
                float(row.masked_fill(kept, -3e38).max()), float(row[kept].min())
            )
            for row, kept, ranking, counts in zip(rows, masks, rankings, cuts, strict=False)
        )

    return right


def races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    fields = {work: _contestants(work, device, not_run) for work in WORK}
    for kind, every_row in inputs.every_kind(max(ROWS), not_run):
        for dtype in inputs.DTYPES:
            logits = every_row.to(device, dtype)
            for work, field in fields.items():
                right = judge(logits, work)
                for rows in ROWS:
                    x = logits[:rows]
                    # The shapes that carry a target get a longer race.
                    targeted = (kind, dtype, x.shape[1]) == ("gaussian", torch.float32, 151_936)
                    rounds = {1: 31, 32: 9}.get(rows) if targeted else None
                    result = race(field, x, right, seconds=0.1, rounds=rounds)
                    yield Race(work, kind, dtype_name(x), *x.shape, *result)


def published_shape(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    """The shape for which GPU samplers publish their times."""
    if device == "cpu":
        return
    x = inputs.synthetic("gaussian", 128, 131_072).to(device)
    for work in WORK:
        field = _contestants(work, device, not_run)
        result = race(field, x, judge(x, work), seconds=0, rounds=31)
        yield Race(work, "gaussian", dtype_name(x), *x.shape, *result)


def _on(x: torch.Tensor, contestant: Contestant) -> Contestant:
    return Contestant(lambda _: contestant.run(x))


def _judge_by_shape(batches: list[torch.Tensor], work: str) -> Callable[[torch.Tensor], bool]:
    judges = {x.shape: judge(x[:1], work) for x in batches}
    # The floor's answer has one value a row, and is not judged.
    return lambda answer: answer.dim() == 1 or judges[answer.shape](answer)


def scaling(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    """Ours alone, at ten times the rows and ten times the vocabulary. The shapes take turns."""
    shapes = ((32, 151_936), (320, 151_936), (32, 1_519_360))
    batches = [inputs.synthetic("gaussian", *shape).to(device) for shape in shapes]
    for work in WORK:
        field = _contestants(work, device, not_run)
        names = [name for name in field if name.startswith("fast") or name == FLOOR]
        entries = {f"{name} {x.shape}": _on(x, field[name]) for name in names for x in batches}
        ms, rounds, wrong = race(
            entries, batches[0], _judge_by_shape(batches, work), seconds=0, rounds=5
        )
        for x in batches:
            times = {name: ms[f"{name} {x.shape}"] for name in names}
            refused = [name for name in names if f"{name} {x.shape}" in wrong]
            yield Race(
                f"scaling, {work}", "gaussian", dtype_name(x), *x.shape, times, rounds, refused
            )
