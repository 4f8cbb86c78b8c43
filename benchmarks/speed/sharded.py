"""The sharded mask on two ranks, against gathering the logits and sorting them."""

import datetime
import functools
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
import torch.multiprocessing

from benchmarks.speed import logits as inputs
from benchmarks.speed.keep_mask import WORK, judge, sort_path
from benchmarks.speed.timing import Contestant, Race, dtype_name, race
from maskcheck.fast import vocab_parallel_sampling_keep_mask

RANKS, ROWS = 2, 32
VOCABS = (*inputs.VOCABS, 607_744)
GATHER = "gather and sort"


def backend_for(device: str) -> str:
    """NCCL needs a card for each rank. With fewer, the ranks share them over gloo."""
    return "nccl" if device == "cuda" and torch.cuda.device_count() >= RANKS else "gloo"


def _gather(shard: torch.Tensor) -> torch.Tensor:
    parts = [torch.empty_like(shard) for _ in range(RANKS)]
    dist.all_gather(parts, shard)
    return torch.cat(parts, 1)


def _gather_and_sort(shard: torch.Tensor, **filters: Any) -> torch.Tensor:
    return sort_path(_gather(shard), **filters).chunk(RANKS, 1)[dist.get_rank()] > -torch.inf


def _bytes_given(contestant: Contestant, shard: torch.Tensor) -> int:
    with (
        mock.patch.object(dist, "all_gather", wraps=dist.all_gather) as gathers,
        mock.patch.object(dist, "all_reduce", wraps=dist.all_reduce) as sums,
    ):
        contestant.run(shard)
    sent = [call.args[1] for call in gathers.mock_calls] + [
        call.args[0] for call in sums.mock_calls
    ]
    return sum(tensor.nbytes for tensor in sent)


def _joined(right: Callable[[torch.Tensor], bool], mask: torch.Tensor) -> bool:
    return right(_gather(mask.to(torch.uint8)).bool())


def _races(device: str) -> Iterator[Race]:
    for vocab in VOCABS:
        logits = inputs.synthetic("gaussian", ROWS, vocab).bfloat16()
        shard = logits.chunk(RANKS, 1)[dist.get_rank()].contiguous().to(device)
        for work, filters in WORK.items():
            ours = functools.partial(vocab_parallel_sampling_keep_mask, real_vocab_size=vocab)
            field = {"fast": Contestant(functools.partial(ours, **filters))}
            if device == "cuda":
                kernels = functools.partial(ours, **filters, backend="triton")
                field["fast-triton"] = Contestant(kernels)
            if vocab in inputs.VOCABS:
                field[GATHER] = Contestant(functools.partial(_gather_and_sort, **filters))
            right = functools.partial(_joined, judge(logits[:1], work))
            # Ranks must agree on the number of rounds, so it cannot come from a clock.
            result = race(field, shard, right, seconds=0, rounds=3)
            sent = {name: _bytes_given(contestant, shard) for name, contestant in field.items()}
            yield Race(
                f"sharded, {work}", "gaussian", dtype_name(shard), ROWS, vocab, *result, sent
            )


def _rank(rank: int, device: str, folder: Path, threads: int) -> None:
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    torch.set_num_threads(threads)
    if device == "cuda":
        torch.cuda.set_device(rank % torch.cuda.device_count())
    dist.init_process_group(
        backend_for(device),
        store=dist.FileStore(str(folder / "store"), RANKS),
        rank=rank,
        world_size=RANKS,
        timeout=datetime.timedelta(minutes=2),
    )
    found = list(_races(device))
    dist.destroy_process_group()
    if rank == 0:
        (folder / "races").write_bytes(pickle.dumps(found))


def races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as name:
        threads = max(1, torch.get_num_threads() // RANKS)
        torch.multiprocessing.spawn(_rank, (device, Path(name), threads), RANKS)
        yield from pickle.loads((Path(name) / "races").read_bytes())
